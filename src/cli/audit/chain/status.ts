import { formatEther } from 'viem';
import { type Registry, readAgentStatus, readAgents } from '../../../audit/registry/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { print, printJson } from '../../terminal.ts';
import { withStore } from '../../with-store.ts';
import { renderAgents, renderChainAudit } from './render.ts';
import { type ChainFlags, openRegistry, parseRegistryId } from './setup.ts';

async function showRegistry(registry: Registry, { json }: ChainFlags): Promise<number> {
  const { read, address, node } = registry;
  const reads = [readAgents(registry), read.operator(), read.arbiter(), read.terms()] as const;
  const [agents, operator, arbiter, { serviceFee, minimumBond, ...rest }] = await Promise.all(reads);
  const terms = { fee: formatEther(serviceFee), bond: formatEther(minimumBond), ...rest };
  if (json) await printJson({ registry: address, chainId: node.chainId, operator, arbiter, terms, agents });
  else
    await print(
      ...renderAgents(registry, agents),
      '',
      `An audit costs ${terms.fee} ETH, on a bond of at least ${terms.bond} ETH, of which a slash takes ${terms.slashBps / 100}%.`,
      `Operator ${operator}, arbiter ${arbiter}.`,
    );
  return EXIT.done;
}

/** Exits 1 if a bundle in the state folder does not match the chain. */
export async function run([token]: string[], flags: ChainFlags): Promise<number> {
  const tokenId = token === undefined ? undefined : parseRegistryId('token', token);
  const { registry } = await openRegistry(flags);
  if (tokenId === undefined) return showRegistry(registry, flags);
  const agent = await withStore({}, (store, home) => readAgentStatus(registry, tokenId, store, home));
  const details = agent.audits.flatMap((audit) => ['', ...renderChainAudit(audit)]);
  await (flags.json ? printJson(agent) : print(...renderAgents(registry, [agent]), ...details));
  return agent.audits.some(({ matchesChain }) => matchesChain === false) ? EXIT.finding : EXIT.done;
}
