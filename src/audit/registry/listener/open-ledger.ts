import type { Store } from '../../../store/index.ts';
import type { Registry } from '../registry.ts';
import { type Ledger, ledgerIn } from './ledger.ts';

/** A local chain that is started again has the same id and addresses, and is told apart by its first block. */
export async function openLedger(
  store: Store,
  { node, address }: Registry,
): Promise<{ id: string; ledger: Ledger }> {
  const genesis = node.isDev ? `-${(await node.client.getBlock({ blockNumber: 0n })).hash.slice(2, 14)}` : '';
  const id = `${node.chainId}-${address.toLowerCase()}${genesis}`;
  return { id, ledger: ledgerIn(store, id) };
}
