import { createPublicClient, createWalletClient, defineChain, http, type LocalAccount } from 'viem';
import { isLoopbackHost } from '../../util/index.ts';
import { DEV_CHAIN_ID } from '../index.ts';

/** How long each call waits for the node, in milliseconds, and how often it is repeated. */
export interface NodeLimits {
  timeout: number;
  retryCount: number;
}

const COMMAND_LIMITS: NodeLimits = { timeout: 20_000, retryCount: 1 };
/** A person is waiting, and the page asks again by itself. */
export const PAGE_LIMITS: NodeLimits = { timeout: 3000, retryCount: 0 };

/** A connection to a chain's JSON-RPC node. */
export type RpcNode = Awaited<ReturnType<typeof connectToNode>>;

/** viem would treat an outage that has a JSON body as the chain's own error. Some nodes report theirs with 400 or 413. */
function checkStatus({ ok, status }: Response): void {
  if (ok || status === 400 || status === 413) return;
  throw new Error(`${status === 401 || status === 403 ? 'access denied, with ' : ''}status ${status}`);
}

export async function connectToNode(url: string, limits = COMMAND_LIMITS) {
  const transport = http(url, { ...limits, onFetchResponse: checkStatus });
  const chainId = await createPublicClient({ transport }).getChainId();
  const nativeCurrency = { name: 'Ether', symbol: 'ETH', decimals: 18 };
  const rpcUrls = { default: { http: [url] } };
  const chain = defineChain({ id: chainId, name: `chain ${chainId}`, nativeCurrency, rpcUrls });
  const isDev = chainId === DEV_CHAIN_ID && isLoopbackHost(new URL(url).hostname);
  const pollingInterval = isDev ? 50 : 2000;
  // CCIP Read is off, so that a contract cannot make this process fetch a URL.
  const options = { chain, transport, cacheTime: 0, pollingInterval, ccipRead: false } as const;
  return {
    chainId,
    /** It is the local development chain, where anvil's public keys may be used. */
    isDev,
    client: createPublicClient(options),
    walletOf: (account: LocalAccount) => createWalletClient({ ...options, account }),
  };
}
