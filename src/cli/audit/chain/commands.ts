import type { Command } from 'commander';
import { importOptional } from '../../../util/index.ts';
import { addCommand, withPlacementOptions } from '../../add-command.ts';
import { withAgentOptions, withAuditorOptions } from '../commands.ts';

type Run<Flags> = (args: string[], flags: Flags) => Promise<number>;
type OptionGroup = (command: Command) => Command;

const node: OptionGroup = (command) =>
  command.option('--rpc-url <url>', 'the node (default: MANTLET_RPC_URL, or http://127.0.0.1:8545)');
const registry: OptionGroup = (command) =>
  command.option('--registry <address>', '(default: MANTLET_REGISTRY, or the one last deployed from here)');
const keystore: OptionGroup = (command) =>
  command.option(
    '--keystore <file>',
    'opened with MANTLET_KEYSTORE_PASSWORD (default: the key in MANTLET_PRIVATE_KEY)',
  );
const SIGNED = [node, registry, keystore];

export function addChainCommands(program: Command): void {
  const chain = program.command('chain').description('keep audits in a registry on an EVM chain');

  /** These commands need viem, which is optional, so their code is loaded only when one runs. */
  function add<Flags>(usage: string, load: () => Promise<{ run: Run<Flags> }>, groups: OptionGroup[] = []) {
    const run: Run<Flags> = async (args, flags) => {
      const { explainChainError } = await importOptional(
        'viem',
        () => import('../../../audit/registry/index.ts'),
      );
      return (await load()).run(args, flags).catch((error) => Promise.reject(explainChainError(error)));
    };
    const command = addCommand(chain, usage, async () => ({ run })).option('--json', 'print JSON');
    for (const addOptions of groups) addOptions(command);
    return command;
  }
  const transaction = (name: 'runStake' | 'runAppeal' | 'runResolve' | 'runWithdraw') => async () => ({
    run: (await import('./transactions.ts'))[name] as Run<never>,
  });

  add('dev', () => import('./dev.ts'))
    .description('run a local chain, with id 302612 and a registry on it')
    .option('--port <n>', '0 picks a free one', '8545');

  add('deploy', () => import('./deploy.ts'), [node, keystore])
    .description('deploy a registry')
    .option('--arbiter <address>', 'decides appeals; not the deployer, the operator or the treasury')
    .option('--operator <address>', 'records results, and earns the fees (default: the deployer)')
    .option('--treasury <address>', 'gets what is slashed (default: the deployer)')
    .option('--fee <eth>', 'for each audit (default: 0.01)')
    .option('--bond <eth>', 'the minimum bond (default: 1)')
    .option('--slash <percent>', 'the share of the bond that a slash takes (default: 50)')
    .option('--withdrawal-delay <time>', 'from the last result until a bond may be withdrawn (default: 7d)')
    .option('--appeal-period <time>', '(default: 7d)')
    .option('--response-period <time>', 'for the operator or the arbiter to answer (default: 14d)');

  add('stake <name> <manifest-url>', transaction('runStake'), SIGNED)
    .description('ask for an audit of an agent')
    .option('--value <eth>', '(default: the fee, plus what the bond lacks)');

  add('listen', () => import('./listen.ts'), [...SIGNED, withAuditorOptions, withPlacementOptions])
    .description('audit each request, and record its result')
    .option(
      '--secrets <dir>',
      "agents' keys, in DIR/DEVELOPER_ADDRESS/AGENT_NAME.env (default: secrets in the state folder)",
    )
    .option('--allow-private-sources', 'take manifests and images from private addresses and plain HTTP')
    .option('--max-image <mb>', 'the largest image, as it is downloaded', '2000')
    .option('--confirmations <n>', '(default: 12, or 0 on the local chain)')
    .option('--max-blocks <n>', 'in one request for logs; halved while the node refuses', '2000')
    .option('--poll <time>', '(default: 5s, or 0.5s on the local chain)')
    .option('--tries <n>', 'for each audit', '4')
    .option('--retry-delay <time>', 'the wait before the second try; it triples for each later one', '10s')
    .option('--resend-after <time>', 'a result that is not mined is sent again, with a higher fee', '2m')
    .option('--retry-abandoned', 'try the abandoned requests again')
    .option('--once', 'end when nothing is left to do; exit 3 if a request is abandoned');

  add('status [token]', () => import('./status.ts'), [node, registry]).description(
    "list the registry's agents, or show one with its audits",
  );

  add('appeal <token> <audit>', transaction('runAppeal'), SIGNED)
    .description('appeal a slash, as the developer')
    .requiredOption('--grounds <text>', 'why, or a URL where that is written. It is public');

  add('resolve <token> <audit> <ruling>', transaction('runResolve'), SIGNED).description(
    'as the arbiter, "overturn" or "confirm" a slash that was appealed',
  );

  add('withdraw [token]', transaction('runWithdraw'), SIGNED)
    .description("withdraw this key's fees, slashes and refunds, and with a token its bond")
    .option('--to <address>', "(default: the key's own)");

  add('e2e [manifest]', () => import('./e2e.ts'), [withAgentOptions, withAuditorOptions]).description(
    'start a local chain, deploy, stake and audit: this agent, or a starter one',
  );
}
