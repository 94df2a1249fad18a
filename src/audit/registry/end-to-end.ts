import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UnavailableError } from '../../util/index.ts';
import { devAccount } from './accounts.ts';
import type { RequestAuditor } from './listener/audit-request.ts';

import { type ListenerEvent, runListener } from './listener/listener.ts';
import { withLocalRegistry } from './local-chain.ts';
import { stakeAgent } from './payments.ts';
import { readAgentStatus } from './views.ts';

const SETTINGS = { once: true, tries: 1, confirmations: 0, maxBlocks: 1000 };
const DELAYS = { pollMs: 100, retryDelayMs: 0, resendAfterMs: 2000 };

/** Stakes and audits one agent on a temporary local chain, with its manifest served on loopback. Returns the record. */
export async function runEndToEnd(
  name: string,
  manifest: Buffer,
  options: RequestAuditor & { onEvent(event: ListenerEvent): void },
) {
  const { store, home, signal, onEvent } = options;
  const server = createServer((_request, response) => response.end(manifest));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const manifestUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/manifest.json`;
  return withLocalRegistry(0, async (registry) => {
    const developer = devAccount('developer');
    const { tokenId, auditId, transaction } = await stakeAgent(registry, developer, { name, manifestUrl });
    onEvent({ stage: 'notice', tokenId, auditId, message: `Staked in ${transaction}` });
    const account = devAccount('operator');
    const [abandoned] = await runListener({ ...options, ...SETTINGS, ...DELAYS, registry, account });
    signal.throwIfAborted();
    const [audit] = (await readAgentStatus(registry, tokenId, store, home)).audits;
    if (abandoned || !audit) throw new UnavailableError(`No result was recorded. ${abandoned?.problem}`);
    return { chainId: registry.node.chainId, registry: registry.address, tokenId, ...audit };
  }).finally(() => server.close());
}
