import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UnavailableError } from '../../util/index.ts';
import { devAccount } from './accounts.ts';
import { type AuditingOptions, auditingWith } from './listener/audit-request.ts';
import type { ListenerEvent } from './listener/listener.ts';
import { openLedger } from './listener/open-ledger.ts';
import { runListener } from './listener/run-listener.ts';
import { type LocalEvidence, localEvidence } from './local-evidence.ts';
import { withLocalRegistry } from './local-registry.ts';
import { type AuditView, readAgent } from './views.ts';
import { stake } from './stake.ts';

export interface RehearsalOptions extends Omit<AuditingOptions, 'sources'> {
  name: string;
  /** It is served on loopback. */
  manifest: Buffer;
  onEvent(event: ListenerEvent): void;
}

async function serving<Result>(bytes: Buffer, work: (url: string) => Promise<Result>): Promise<Result> {
  const server = createServer((_request, response) => response.end(bytes));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return work(`http://127.0.0.1:${(server.address() as AddressInfo).port}/manifest.json`).finally(() =>
    server.close(),
  );
}

/** Takes one agent from its stake to its result, on a local chain that is then thrown away. Gives what the chain says. */
export function rehearse({
  name,
  manifest,
  onEvent,
  ...options
}: RehearsalOptions): Promise<
  AuditView & LocalEvidence & { tokenId: number; chainId: number; registry: string }
> {
  const { store, home, signal } = options;
  return serving(manifest, (manifestUrl) =>
    withLocalRegistry(0, async (registry) => {
      const { tokenId, auditId, transaction } = await stake(registry, devAccount('developer'), {
        name,
        manifestUrl,
      });
      onEvent({ stage: 'notice', tokenId, auditId, message: `Staked in ${transaction}` });
      const [abandoned] = await runListener({
        store,
        registry,
        signal,
        onEvent,
        account: devAccount('operator'),
        once: { outages: 5 },
        confirmations: 0,
        maxBlocks: 1000,
        tries: 1,
        poll: 100,
        retryDelay: 0,
        resendAfter: 2000,
        auditing: auditingWith({ ...options, sources: { allowPrivate: true } }),
      });
      signal.throwIfAborted();
      const [audit] = (await readAgent(registry, tokenId)).audits;
      if (abandoned || !audit) throw new UnavailableError(`No result was recorded. ${abandoned?.problem}`);
      const jobs = await (await openLedger(store, registry)).ledger.jobs();
      return {
        chainId: registry.node.chainId,
        registry: registry.address,
        tokenId,
        ...audit,
        ...localEvidence(home, jobs, tokenId, audit),
      };
    }),
  );
}
