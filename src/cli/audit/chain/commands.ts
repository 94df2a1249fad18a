import type { Command } from 'commander';
import { importOptional } from '../../../util/index.ts';
import { addCommand, withPlacementOptions } from '../../add-command.ts';
import { withAgentOptions, withAuditorOptions } from '../commands.ts';

type Load<Options> = () => Promise<{ run(args: string[], options: Options): Promise<number> }>;

export function addChainCommands(program: Command): void {
  const chain = program.command('chain').description('keep audits in a registry on an EVM chain');

  function add<Options>(usage: string, description: string, load: Load<Options>): Command {
    async function run(args: string[], options: Options): Promise<number> {
      const { explain } = await importOptional('viem', () => import('../../../audit/registry/errors.ts'));
      return (await load()).run(args, options).catch((error) => Promise.reject(explain(error)));
    }
    return addCommand(chain, usage, async () => ({ run }))
      .description(description)
      .option('--json', 'print JSON');
  }
  const onChain = (command: Command): Command =>
    command.option('--rpc-url <url>', 'the node (default: MANTLET_RPC_URL, or http://127.0.0.1:8545)');
  const onRegistry = (command: Command): Command =>
    onChain(command).option(
      '--registry <address>',
      '(default: MANTLET_REGISTRY, or the one last deployed from here)',
    );
  const signed = (command: Command): Command =>
    command.option(
      '--keystore <file>',
      'opened with MANTLET_KEYSTORE_PASSWORD (default: the key in MANTLET_PRIVATE_KEY)',
    );

  add('dev', 'run a local chain, with id 302612 and a registry on it', () => import('./dev.ts')).option(
    '--port <n>',
    '0 picks a free one',
    '8545',
  );

  signed(onChain(add('deploy', 'deploy a registry', () => import('./deploy.ts'))))
    .option('--arbiter <address>', 'hears appeals; not the deployer, the operator or the treasury')
    .option('--operator <address>', 'records results, and earns the fees (default: the deployer)')
    .option('--treasury <address>', 'gets what is slashed (default: the deployer)')
    .option('--fee <eth>', 'for each audit (default: 0.01)')
    .option('--bond <eth>', 'the least bond (default: 1)')
    .option('--slash <percent>', 'the share of the bond that a slash takes (default: 50)')
    .option('--withdrawal-delay <time>', 'from the last result until a bond may be withdrawn (default: 7d)')
    .option('--appeal-period <time>', '(default: 7d)')
    .option('--response-period <time>', 'for the operator or the arbiter to answer (default: 14d)');

  signed(
    onRegistry(
      add('stake <name> <manifest-url>', 'ask for an audit of an agent', () => import('./transactions.ts')),
    ),
  ).option('--value <eth>', '(default: the fee, and what the bond lacks)');

  withPlacementOptions(
    withAuditorOptions(
      signed(
        onRegistry(add('listen', 'audit each request, and record its result', () => import('./listen.ts'))),
      ),
    ),
  )
    .option(
      '--secrets <dir>',
      "agents' keys, in DIR/DEVELOPER_ADDRESS/AGENT_NAME.env (default: secrets in the state folder)",
    )
    .option(
      '--allow-private-sources',
      'take manifests and images from private addresses, and over plain HTTP',
    )
    .option('--max-image <mb>', 'the largest image, as it is sent', '2000')
    .option('--confirmations <n>', '(default: 12, or 0 on the local chain)')
    .option('--max-blocks <n>', 'in one request for logs; halved while the node refuses', '2000')
    .option('--poll <time>', '(default: 5s, or 0.5s on the local chain)')
    .option('--tries <n>', 'of each audit', '4')
    .option(
      '--retry-delay <time>',
      'before the second try, and three times as long before each later one',
      '10s',
    )
    .option('--resend-after <time>', 'a result that is not mined is sent again, at a higher price', '2m')
    .option('--retry-abandoned', 'give the requests that were abandoned new tries')
    .option('--once', 'end when nothing is left to do; exit 3 if a request is abandoned');

  onRegistry(
    add(
      'status [token]',
      "list the registry's agents, or show one with its audits",
      () => import('./status.ts'),
    ),
  );

  signed(
    onRegistry(
      add('appeal <token> <audit>', 'appeal a slash, as the developer', () => import('./appeal.ts')),
    ),
  ).requiredOption('--grounds <text>', 'why, or an address where that is written. It is public');

  signed(
    onRegistry(
      add(
        'resolve <token> <audit> <ruling>',
        'as the arbiter, "overturn" or "confirm" a slash that was appealed',
        () => import('./resolve.ts'),
      ),
    ),
  );

  signed(
    onRegistry(
      add(
        'withdraw [token]',
        "take out this key's fees, slashes and refunds, and with a token its bond",
        () => import('./withdraw.ts'),
      ),
    ),
  ).option('--to <address>', "(default: the key's own)");

  withAuditorOptions(
    withAgentOptions(
      add(
        'e2e [manifest]',
        'start a local chain, deploy, stake and audit: this agent, or a starter one',
        () => import('./e2e.ts'),
      ),
    ),
  );
}
