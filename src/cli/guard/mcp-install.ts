import {
  CLIENT_NAMES,
  type ConfigChange,
  type InstallOptions,
  installProxy,
  MCP_CLIENTS,
  uninstallProxy,
} from '../../integrations/mcp-clients/index.ts';
import { readEnvironment } from '../../util/files/index.ts';
import { plural, resolveName } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { colors, print, printableText, printJson } from '../terminal.ts';
import { diffLines } from './render/diff.ts';

type Action = 'install' | 'uninstall';

function summaryOf(change: ConfigChange, action: Action): string {
  const { client, file, serversFile, entry, moved, guarded, changed, dryRun } = change;
  const servers = `${plural(moved.length, 'server')}${moved.length > 0 ? ` (${moved.join(', ')})` : ''}`;
  if (action === 'uninstall') {
    if (!changed) return `Mantlet is not installed in ${CLIENT_NAMES[client]} here. Nothing changed.`;
    return `${dryRun ? 'Would put' : 'Put'} ${servers} back in ${file}, unguarded.`;
  }
  if (moved.length > 0)
    return `${dryRun ? 'Would move' : 'Moved'} ${servers} to ${serversFile}, behind "${entry}".`;
  if (changed) return `${dryRun ? 'Would update' : 'Updated'} the entry "${entry}" in ${file}.`;
  if (entry === undefined) return `No server in ${file} can go behind the proxy. Nothing changed.`;
  return `Already guarded through "${entry}": ${guarded.join(', ') || 'no server'}. Nothing changed.`;
}

function changeLines(change: ConfigChange, action: Action): string[] {
  const { client, diff, left, backup, notes, changed, dryRun } = change;
  const last = dryRun ? 'Nothing was written.' : `Restart ${CLIENT_NAMES[client]} for this to take effect.`;
  return [
    ...diffLines(diff),
    colors.bold(printableText(summaryOf(change, action))),
    ...left.map(({ name, problem, fix }) =>
      colors.yellow(printableText(`Left "${name}" in place: ${problem}. ${fix}`)),
    ),
    ...[...(backup ? [`Backup: ${backup}`] : []), ...notes, ...(changed ? [last] : [])].map(printableText),
  ];
}

/** Makes the command `mcp install` or `mcp uninstall`. */
export function installCommand(action: Action) {
  async function run([name = '']: string[], flags: InstallOptions & { json?: boolean }): Promise<number> {
    const client = resolveName('client', name, MCP_CLIENTS);
    const edit = action === 'install' ? installProxy : uninstallProxy;
    const change = await edit(client, { ...flags, environment: await readEnvironment() });
    await (flags.json ? printJson(change) : print(...changeLines(change, action)));
    return EXIT.done;
  }
  return { run };
}
