import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { consoleLink } from '../../server/index.ts';
import { secretFile, secretFrom } from '../../store/index.ts';
import { readEnvironment } from '../../util/files/index.ts';
import { formatHostPort, MantletError, httpUrlSchema as urlSchema } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { validateFlag } from '../flags.ts';
import { print, printJson } from '../terminal.ts';
import { type HomeFlag, stateFolderFrom } from '../with-store.ts';
import { readServeSettings } from './live-setup.ts';

type Flags = HomeFlag & { url?: string; json?: boolean };

/** A new secret would give a link that no server accepts, so none is generated here. */
function storedSecret(home: string): string {
  if (existsSync(join(home, 'approver.secret'))) return secretFile(home, 'approver.secret');
  throw new MantletError(`${home} has no approver's secret.`, {
    hint: "Start mantlet serve first, or give the server's --home or MANTLET_APPROVER_SECRET.",
  });
}

export async function run(_args: string[], flags: Flags): Promise<number> {
  const environment = await readEnvironment();
  const secret =
    secretFrom(environment, 'MANTLET_APPROVER_SECRET', 16) ??
    storedSecret(stateFolderFrom(flags, environment));
  const settings = await readServeSettings(flags, environment);
  const server =
    flags.url === undefined
      ? `http://${formatHostPort(settings)}`
      : validateFlag('--url', urlSchema, flags.url);
  const url = consoleLink(server, secret);
  await (flags.json ? printJson({ url }) : print(url));
  return EXIT.done;
}
