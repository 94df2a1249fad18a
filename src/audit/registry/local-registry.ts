import { devAccount } from './accounts.ts';
import { type LocalChain, startAnvil } from './local-chain.ts';
import { USUAL_TERMS } from './deployments.ts';
import { connect } from './rpc-node.ts';
import { Registry } from './registry.ts';

/** Runs `work` on a new local chain, with a registry on the usual terms and anvil's accounts in its roles. */
export async function withLocalRegistry<Result>(
  port: number,
  work: (registry: Registry, chain: LocalChain) => Promise<Result>,
): Promise<Result> {
  const chain = await startAnvil(port);
  try {
    const operator = devAccount('operator');
    const registry = await Registry.deploy(await connect(chain.url), operator, {
      terms: { ...USUAL_TERMS, treasury: operator.address },
      operator: operator.address,
      arbiter: devAccount('arbiter').address,
    });
    return await work(registry, chain);
  } finally {
    await chain.stop();
  }
}
