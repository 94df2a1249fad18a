import { type Change, CLIENT_NAMES } from '../../../integrations/mcp-clients/index.ts';
import { plural } from '../../../util/index.ts';
import { colors, safe } from '../../terminal.ts';

function diffLine(line: string): string {
  const text = line.split('\t').map(safe).join('\t');
  if (/^(?:---|\+\+\+|@@)/.test(line)) return colors.dim(text);
  return line.startsWith('+') ? colors.green(text) : line.startsWith('-') ? colors.red(text) : text;
}

function outcomeOf(change: Change, action: 'install' | 'uninstall'): string {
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

/** What `mcp install` or `mcp uninstall` did. */
export function changeLines(change: Change, action: 'install' | 'uninstall'): string[] {
  const { client, diff, left, backup, notes, changed, dryRun } = change;
  const last = dryRun ? 'Nothing was written.' : `Restart ${CLIENT_NAMES[client]} for this to take effect.`;
  return [
    ...(diff ? diff.split('\n').map(diffLine) : []),
    colors.bold(safe(outcomeOf(change, action))),
    ...left.map(({ name, problem, fix }) =>
      colors.yellow(safe(`Left "${name}" in place: ${problem}. ${fix}`)),
    ),
    ...[...(backup ? [`Backup: ${backup}`] : []), ...notes, ...(changed ? [last] : [])].map(safe),
  ];
}
