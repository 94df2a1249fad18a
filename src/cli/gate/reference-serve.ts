import { createReferenceTarget } from '../../gate/index.ts';
import { listenOn } from '../../server/index.ts';
import { integerSchema } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { validateFlag } from '../flags.ts';
import { waitForStopSignal } from '../stop-signal.ts';
import { log, printJson } from '../terminal.ts';

export async function run(_args: string[], flags: { port?: string; json?: boolean }): Promise<number> {
  const port = validateFlag('--port', integerSchema(0, 65_535), flags.port ?? 8091);
  const stopped = waitForStopSignal();
  const { url, close } = await listenOn(createReferenceTarget(), { host: '127.0.0.1', port });
  if (flags.json) await printJson({ url });
  else log(`The reference target, which has no model, is listening on ${url}.`);
  await stopped;
  await close();
  return EXIT.done;
}
