import { formatEther } from 'viem';
import {
  localEvidence,
  openLedger,
  type Registry,
  readAgent,
  readAgents,
} from '../../../audit/registry/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { print, printJson } from '../../terminal.ts';
import { withStore } from '../../with-store.ts';
import { renderAgents, renderRecord } from '../render/chain.ts';
import { type ChainFlags, idOf, openRegistry } from './setup.ts';

const titleOf = ({ address, node }: Registry): string => `The registry ${address}, on chain ${node.chainId}`;

async function showRegistry(registry: Registry, { json }: ChainFlags): Promise<number> {
  const { read, address, node } = registry;
  const [agents, operator, arbiter, { serviceFee, minimumBond, ...rest }] = await Promise.all([
    readAgents(registry),
    read.operator(),
    read.arbiter(),
    read.terms(),
  ]);
  const terms = { fee: formatEther(serviceFee), bond: formatEther(minimumBond), ...rest };
  if (json) await printJson({ registry: address, chainId: node.chainId, operator, arbiter, terms, agents });
  else
    await print(
      ...renderAgents(titleOf(registry), agents),
      '',
      `An audit costs ${terms.fee} ETH, on a bond of at least ${terms.bond} ETH, of which a slash takes ${terms.slashBps / 100}%.`,
      `Operator ${operator}, arbiter ${arbiter}.`,
    );
  return EXIT.done;
}

/** Exits 1 if a bundle in the state folder is not the one that the chain names. */
export async function run([token]: string[], flags: ChainFlags): Promise<number> {
  const tokenId = token === undefined ? undefined : idOf('token', token);
  const { registry, home } = await openRegistry(flags);
  if (tokenId === undefined) return showRegistry(registry, flags);
  const agent = await readAgent(registry, tokenId);
  const jobs = await withStore({}, async (store) => (await openLedger(store, registry)).ledger.jobs());
  const audits = agent.audits.map((audit) => ({ ...audit, ...localEvidence(home, jobs, tokenId, audit) }));
  if (flags.json) await printJson({ ...agent, audits });
  else
    await print(
      ...renderAgents(titleOf(registry), [agent]),
      ...audits.flatMap((audit) => ['', ...renderRecord(audit)]),
    );
  return audits.some(({ matchesChain }) => matchesChain === false) ? EXIT.finding : EXIT.done;
}
