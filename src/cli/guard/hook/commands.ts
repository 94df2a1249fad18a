import { type Command, Option } from 'commander';
import { MODES } from '../../../guard/index.ts';
import { addCommand } from '../../add-command.ts';
import { HOOK_CLIENTS } from './relay.ts';

const HOME = ['--home <folder>', 'the state folder (default: MANTLET_HOME, or ~/.mantlet)'] as const;

function withHookOptions(command: Command): Command {
  return command
    .option(...HOME)
    .option('--config <file>', 'your policy (default: mantlet.yaml in the state folder, if there is one)')
    .addOption(new Option('--mode <mode>', "overrides the policy's mode").choices(MODES));
}

export function addHookCommands(program: Command): void {
  const hook = program.command('hook').description('guard a coding agent through its hooks');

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
