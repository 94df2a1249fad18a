import {
  CLIENT_SETUPS,
  CODING_AGENTS,
  type HookChange,
  type HookInstallOptions,
  installHooks,
  uninstallHooks,
} from '../../../integrations/hook-clients/index.ts';
import { resolveName } from '../../../util/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { colors, print, printableText, printJson } from '../../terminal.ts';
import { diffLines } from '../render/diff.ts';
import { hookHomeFrom } from './settings.ts';

type Action = 'install' | 'uninstall';
type Flags = Omit<HookInstallOptions, 'environment' | 'defaultHome'> & { json?: boolean };

function summaryOf({ client, file, changed, dryRun }: HookChange, action: Action): string {
  const { name } = CLIENT_SETUPS[client];
  if (!changed)
    return `${file} ${action === 'install' ? "already has Mantlet's hooks" : 'has no hook of Mantlet'}. Nothing changed.`;
  if (action === 'install')
    return `${dryRun ? 'Would install' : 'Installed'} Mantlet's hooks for ${name} in ${file}.`;
  return `${dryRun ? 'Would remove' : 'Removed'} Mantlet's hooks for ${name} from ${file}.`;
}

function changeLines(change: HookChange, action: Action): string[] {
  const { diff, backup, notes, changed, dryRun } = change;
  return [
    ...diffLines(diff),
    colors.bold(printableText(summaryOf(change, action))),
    ...[...(backup ? [`Backup: ${backup}`] : []), ...notes].map(printableText),
    ...(changed && dryRun ? ['Nothing was written.'] : []),
  ];
}

/** Makes the command `hook install` or `hook uninstall`. */
export function installCommand(action: Action) {
  async function run([name = '']: string[], flags: Flags): Promise<number> {
    const client = resolveName('client', name, CODING_AGENTS);
    const edit = action === 'install' ? installHooks : uninstallHooks;
    const change = await edit(client, { ...flags, environment: process.env, defaultHome: hookHomeFrom({}) });
    await (flags.json ? printJson(change) : print(...changeLines(change, action)));
    return EXIT.done;
  }
  return { run };
}
