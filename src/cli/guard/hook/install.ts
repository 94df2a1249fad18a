import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../../../../package.json' with { type: 'json' };
import {
  CLIENT_SETUPS,
  type HookChange,
  type HookInstallOptions,
  installHooks,
  portSchema,
  SETUP_CLIENTS,
  uninstallHooks,
} from '../../../integrations/hook-clients/index.ts';
import { quoteForShell, resolveName } from '../../../util/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { validateFlag } from '../../flags.ts';
import { colors, PROGRAM, print, printableText, printJson } from '../../terminal.ts';
import { diffLines } from '../render/diff.ts';
import { serverAddress } from './relay.ts';
import { hookHomeFrom } from './settings.ts';

type Action = 'install' | 'uninstall';
type Flags = Omit<HookInstallOptions, 'environment' | 'defaultHome' | 'port'> & {
  port?: string;
  json?: boolean;
};

function summaryOf({ client, file, changed, dryRun, earlierCommand }: HookChange, action: Action): string {
  const hooks = `Mantlet's hooks for ${CLIENT_SETUPS[client].name}`;
  if (!changed)
    return `${file} ${action === 'install' ? 'already has' : 'does not have'} ${hooks}. Nothing changed.`;
  if (action === 'uninstall') return `${dryRun ? 'Would remove' : 'Removed'} ${hooks} from ${file}.`;
  if (earlierCommand) return `${dryRun ? 'Would update' : 'Updated'} ${hooks} in ${file}.`;
  return `${dryRun ? 'Would install' : 'Installed'} ${hooks} in ${file}.`;
}

function settingsLine({ mode, policy, home = '~/.mantlet' }: HookChange): string {
  const inMode = mode === 'shadow' ? 'in shadow mode, which holds no call' : `in ${mode} mode`;
  return `They run ${inMode}, with ${policy ?? `the default policy. Your own goes in ${join(home, 'mantlet.yaml')}`}.`;
}

function nextSteps({ client, changed, dryRun, home = '~/.mantlet' }: HookChange, action: Action): string[] {
  if (dryRun) return changed ? ['Nothing was written.'] : [];
  const restart = changed ? [`Restart ${CLIENT_SETUPS[client].name} for this to take effect.`] : [];
  if (action === 'uninstall') return restart;
  return [
    ...restart,
    `To check the hooks, run in a project: ${PROGRAM} doctor`,
    `To see their decisions in the console: ${PROGRAM} serve --home ${home.startsWith('~') ? home : quoteForShell(home)}`,
  ];
}

function changeLines(change: HookChange, action: Action): string[] {
  const { diff, backup, notes, problems } = change;
  return [
    ...diffLines(diff),
    colors.bold(printableText(summaryOf(change, action))),
    ...[
      ...(backup ? [`Backup: ${backup}`] : []),
      ...(action === 'install' ? [settingsLine(change)] : []),
      ...notes,
    ].map(printableText),
    ...problems.map(({ message, fix }) => colors.yellow(printableText(`${message} ${fix}`))),
    ...nextSteps(change, action).map(printableText),
  ];
}

/** A server ends when its socket is gone. That of a replaced command would keep its port, and its old settings. */
function stopEarlierServer({ client, command, earlierCommand: earlier, dryRun }: HookChange): void {
  if (dryRun || !earlier || earlier.join('\0') === command?.join('\0')) return;
  const { home, socket } = serverAddress(manifest.version, earlier.slice(earlier.indexOf(client) + 1));
  if (process.platform !== 'win32' && existsSync(join(home, socket)))
    rmSync(join(home, socket), { force: true });
}

/** Makes the command `hook install` or `hook uninstall`. */
export function hookInstallCommand(action: Action) {
  async function run([name = '']: string[], flags: Flags): Promise<number> {
    const client = resolveName('client', name, SETUP_CLIENTS);
    const port = validateFlag('--port', portSchema.optional(), flags.port);
    // Every user has to read managed settings, whatever root's umask is.
    if (flags.scope === 'managed') process.umask(0o022);
    const edit = action === 'install' ? installHooks : uninstallHooks;
    const change = await edit(client, {
      ...flags,
      port,
      environment: process.env,
      defaultHome: hookHomeFrom({}),
    });
    stopEarlierServer(change);
    await (flags.json ? printJson(change) : print(...changeLines(change, action)));
    return EXIT.done;
  }
  return { run };
}
