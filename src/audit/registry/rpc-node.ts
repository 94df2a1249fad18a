import {
  type Chain,
  createPublicClient,
  createWalletClient,
  defineChain,
  type HttpTransport,
  http,
  type LocalAccount,
  type PublicClient,
  type WalletClient,
} from 'viem';
import { isLoopback } from '../../util/index.ts';

export const DEV_CHAIN_ID = 302_612;
export const DEV_PORT = 8545;

/** A chain's JSON-RPC node. */
export interface Node {
  chainId: number;
  /** The local chain, on this machine, where anvil's public keys may be used. */
  isDev: boolean;
  client: PublicClient<HttpTransport, Chain>;
  walletOf(account: LocalAccount): WalletClient<HttpTransport, Chain, LocalAccount>;
}

/** viem would take an outage that has a JSON body for the chain's own refusal. Some nodes refuse with 400 or 413. */
function checkStatus({ ok, status }: Response): void {
  if (ok || status === 400 || status === 413) return;
  throw new Error(
    status === 401 || status === 403 ? `it refuses us, with status ${status}` : `status ${status}`,
  );
}

export async function connect(url: string): Promise<Node> {
  const transport = http(url, { retryCount: 1, timeout: 20_000, onFetchResponse: checkStatus });
  const chainId = await createPublicClient({ transport }).getChainId();
  const nativeCurrency = { name: 'Ether', symbol: 'ETH', decimals: 18 };
  const chain = defineChain({
    id: chainId,
    name: `chain ${chainId}`,
    nativeCurrency,
    rpcUrls: { default: { http: [url] } },
  });
  const isDev = chainId === DEV_CHAIN_ID && isLoopback(new URL(url).hostname);
  // Without CCIP Read, a contract cannot make us fetch an address.
  const options = {
    chain,
    transport,
    cacheTime: 0,
    pollingInterval: isDev ? 50 : 2000,
    ccipRead: false,
  } as const;
  return {
    chainId,
    isDev,
    client: createPublicClient(options),
    walletOf: (account) => createWalletClient({ ...options, account }),
  };
}
