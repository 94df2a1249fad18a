import { CLIENTS } from '../../integrations/mcp-clients/sites.ts';
import { type UninstallOptions, uninstall } from '../../integrations/mcp-clients/uninstall.ts';
import { readEnvironment } from '../../util/files/environment.ts';
import { knownName } from '../../util/names.ts';
import { EXIT } from '../exit-codes.ts';
import { print, printJson } from '../terminal.ts';
import { changeLines } from './render/config-change.ts';

type Flags = Omit<UninstallOptions, 'environment'> & { json?: boolean };

export async function run([name = '']: string[], flags: Flags): Promise<number> {
  const client = knownName('client', name, CLIENTS);
  const change = await uninstall(client, { ...flags, environment: await readEnvironment() });
  await (flags.json ? printJson(change) : print(...changeLines(change, 'uninstall')));
  return EXIT.done;
}
