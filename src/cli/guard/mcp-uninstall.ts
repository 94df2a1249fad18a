import { CLIENTS, type UninstallOptions, uninstall } from '../../integrations/mcp-clients/index.ts';
import { readEnvironment } from '../../util/files/index.ts';
import { knownName } from '../../util/index.ts';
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
