import { type Command, Option } from 'commander';
import { MODES } from '../../guard/index.ts';
import { addCommand, takeFlagsFromParent } from '../add-command.ts';

const CLIENTS = 'claude-desktop, claude-code or cursor';

function withConfigOptions(editing: Command): Command {
  return editing
    .hook('preAction', takeFlagsFromParent)
    .addOption(
      new Option('--scope <scope>', 'which of its configs (default: the narrowest that applies)').choices([
        'local',
        'project',
        'user',
      ]),
    )
    .option('--file <file>', 'edit this config instead of looking for one')
    .option('--dry-run', 'show the change, and write nothing')
    .option('--json', 'print the result as JSON');
}

export function addSetupCommands(program: Command, mcp: Command): void {
  withConfigOptions(addCommand(mcp, 'install <client>', () => import('./mcp-install.ts')))
    .description(`put the servers of ${CLIENTS} behind the proxy`)
    .option('--remote', 'also take remote servers that have no headers, if they need no sign-in')
    .option('--config <file>', "the proxy's policy (default: mantlet.yaml, if there is one)")
    .addOption(new Option('--mode <mode>', "overrides the policy's mode").choices(MODES))
    .option('--home <folder>', "the proxy's state folder (default: MANTLET_HOME, or .mantlet)");

  withConfigOptions(addCommand(mcp, 'uninstall <client>', () => import('./mcp-uninstall.ts'))).description(
    `give ${CLIENTS} its servers back, unguarded`,
  );

  addCommand(program, 'doctor', () => import('./doctor/doctor.ts'))
    .description('say what is guarded and what is not; exit 1 if something is broken')
    .option('--config <file>', 'the policy file (default: mantlet.yaml, if there is one)')
    .option('--home <folder>', 'the state folder (default: MANTLET_HOME, or .mantlet)')
    .option('--url <url>', 'where mantlet serve answers (default: MANTLET_URL, or http://127.0.0.1:7411)')
    .option('--json', 'print the checks as JSON');
}
