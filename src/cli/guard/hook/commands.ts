import { type Command, Option } from 'commander';
import { MODES } from '../../../guard/index.ts';
import { addCommand, listClientsIfMissing } from '../../add-command.ts';
import { HOOK_CLIENTS } from './relay.ts';

const CLIENTS = 'claude-code, codex, gemini, copilot, opencode or cursor';
const HOME = ['--home <folder>', 'the state folder (default: MANTLET_HOME, or ~/.mantlet)'] as const;

function withHookOptions(command: Command): Command {
  return command
    .option(...HOME)
    .option('--config <file>', 'your policy (default: mantlet.yaml in the state folder, if there is one)')
    .addOption(new Option('--mode <mode>', "overrides the policy's mode").choices(MODES));
}

function addInstallCommand(hook: Command, action: 'install' | 'uninstall'): Command {
  const scope = new Option('--scope <scope>', 'which of its settings (default: user)');
  const command = addCommand(hook, `${action} <client>`, async () =>
    (await import('./install.ts')).hookInstallCommand(action),
  );
  return listClientsIfMissing(command, CLIENTS)
    .addOption(scope.choices(['user', 'project', 'local', 'managed']))
    .option('--file <file>', 'edit this settings file instead')
    .option('--dry-run', 'show the change, and write nothing')
    .option('--json', 'print the result as JSON');
}

export function addHookCommands(program: Command): void {
  const hook = program.command('hook').description('guard a coding agent through its hooks');

  withHookOptions(addInstallCommand(hook, 'install'))
    .description(`add the hooks to the settings of ${CLIENTS}`)
    .option('--http', "for claude-code: send the tools' events over HTTP, which starts no process")
    .option('--no-http', 'go back to commands')
    .option('--port <n>', 'use HTTP on this port of loopback (default: the first free one from 7412)');

  addInstallCommand(hook, 'uninstall').description('take the hooks out again');

  addCommand(hook, 'trust [path]', () => import('./trust.ts'))
    .description("let a project's mantlet.yaml loosen your policy, until that file changes")
    .option('--revoke', 'take the trust back')
    .option(...HOME);

  for (const client of HOOK_CLIENTS)
    withHookOptions(
      addCommand(hook, client, async () => (await import('./answer-event.ts')).answerCommand(client)),
    )
      .description('answer the event on standard input; the client runs this')
      .option('--port <n>', "also answer Claude Code's HTTP hooks on this port of loopback")
      .option('--ignore-environment', 'take no setting from a variable');

  withHookOptions(addCommand(hook, 'serve', () => import('./serve.ts'), { hidden: true }))
    .requiredOption('--socket <name>')
    .option('--port <n>');
}
