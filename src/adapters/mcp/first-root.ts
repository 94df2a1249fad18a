import { fileURLToPath } from 'node:url';
import { nodesAt } from '../wire-node.ts';
import type { Peer } from './rpc/peer.ts';

/** A call waits for the answer. */
const SECONDS = 5;

/** The first folder among a client's roots. Undefined if it has none, or gives no usable answer. */
export async function firstRootOf(client: Peer): Promise<string | undefined> {
  try {
    const [root] = nodesAt(await client.request('roots/list', {}, { seconds: SECONDS }), 'roots');
    return root && fileURLToPath(String(root.uri));
  } catch {
    return undefined;
  }
}
