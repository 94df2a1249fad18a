import { type Command, Option } from 'commander';
import { MODES } from '../../guard/index.ts';
import { addCommand, takeFlagsFromParent } from '../add-command.ts';

const CLIENTS = 'claude-desktop, claude-code or cursor';

function addInstallCommand(mcp: Command, action: 'install' | 'uninstall'): Command {
  const scope = new Option('--scope <scope>', 'which of its configs (default: the narrowest that applies)');
  const load = async () => (await import('./mcp-install.ts')).installCommand(action);
  return addCommand(mcp, `${action} <client>`, load)
    .hook('preAction', takeFlagsFromParent)
    .addOption(scope.choices(['local', 'project', 'user']))
    .option('--file <file>', 'edit this config instead of looking for one')
    .option('--dry-run', 'show the change, and write nothing')
    .option('--json', 'print the result as JSON');
}

export function addSetupCommands(program: Command, mcp: Command): void {
  addInstallCommand(mcp, 'install')
    .description(`put the servers of ${CLIENTS} behind the proxy`)
    .option('--remote', 'also take remote servers that have no headers, if they need no sign-in')
    .option('--config <file>', "the proxy's policy (default: mantlet.yaml, if there is one)")
    .addOption(new Option('--mode <mode>', "overrides the policy's mode").choices(MODES))
    .option('--home <folder>', "the proxy's state folder (default: MANTLET_HOME, or .mantlet)");

  addInstallCommand(mcp, 'uninstall').description(`give ${CLIENTS} its servers back, unguarded`);

  addCommand(program, 'doctor', () => import('./doctor/doctor.ts'))
    .description('say what is guarded and what is not; exit 1 if something is broken')
    .option('--config <file>', 'the policy file (default: mantlet.yaml, if there is one)')
    .option('--home <folder>', 'the state folder (default: MANTLET_HOME, or .mantlet)')
    .option('--url <url>', 'where mantlet serve answers (default: MANTLET_URL, or http://127.0.0.1:7411)')
    .option('--json', 'print the checks as JSON');
}
