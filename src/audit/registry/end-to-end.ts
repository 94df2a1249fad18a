import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UnavailableError } from '../../util/index.ts';
import { devAccount } from './accounts.ts';
import type { RequestAuditor } from './listener/audit-request.ts';
import { openJobStore } from './listener/ledger.ts';
import type { ListenerEvent } from './listener/listener.ts';
import { runListener } from './listener/run-listener.ts';
import { withLocalRegistry } from './local-chain.ts';
import { localEvidence } from './local-evidence.ts';
import { stakeAgent } from './payments.ts';
import { readAgentWithAudits } from './views.ts';

const PACING = {
  confirmations: 0,
  maxBlocks: 1000,
  tries: 1,
  pollMs: 100,
  retryDelayMs: 0,
  resendAfterMs: 2000,
};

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
    const [abandoned] = await runListener({ ...options, ...PACING, registry, account, once: true });
    signal.throwIfAborted();
    const [audit] = (await readAgentWithAudits(registry, tokenId)).audits;
    if (abandoned || !audit) throw new UnavailableError(`No result was recorded. ${abandoned?.problem}`);
    const evidence = localEvidence(home, await (await openJobStore(store, registry)).jobs(), tokenId, audit);
    return { chainId: registry.node.chainId, registry: registry.address, tokenId, ...audit, ...evidence };
  }).finally(() => server.close());
}
