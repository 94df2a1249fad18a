import { LRUCache } from 'lru-cache';
import type { Store } from '../../store/index.ts';
import { type AuditReport, auditsIn, buildAuditBundle } from '../index.ts';
import { explainChainError } from './errors.ts';
import { openJobStore } from './listener/job-store.ts';
import type { Registry } from './registry.ts';
import { type AgentView, type AuditView, auditViewOf, localEvidence, readAgent } from './views.ts';

/** Answers are cached this long, so that a page with many visitors does not flood the node. */
const CACHE_TTL_MS = 2000;

type Page = { limit: number; offset: number };

export type RegistryReader = ReturnType<typeof createRegistryReader>;
export type AgentList = Awaited<ReturnType<typeof listAgents>>;
export type AgentHistory = NonNullable<Awaited<ReturnType<typeof readHistory>>>;

export interface RecordedAudit {
  agent: AgentView;
  record: AuditView;
  /** The other fields are present only if the audit is in this store, and its result is on chain. */
  runId?: string;
  report?: AuditReport;
  /** Whether the report and the saved bundle match what is on chain. `bundle` is null if there is none. */
  matches?: { report: boolean; bundle: boolean | null };
}

/** Ids count from 1, and pages begin with the newest. */
function idsOnPage(total: number, { limit, offset }: Page): number[] {
  const length = Math.max(0, Math.min(limit, total - offset));
  return Array.from({ length }, (_id, index) => total - offset - index);
}

async function listAgents(registry: Registry, page: Page) {
  async function readItem(tokenId: number) {
    const [agent, audits] = await Promise.all([readAgent(registry, tokenId), registry.auditCount(tokenId)]);
    return { ...agent, audits, latest: auditViewOf(await registry.audit(tokenId, audits)) };
  }
  const total = await registry.agentCount();
  const items = await Promise.all(idsOnPage(total, page).map(readItem));
  return { registry: { address: registry.address, chainId: registry.node.chainId }, items, total };
}

async function readHistory(registry: Registry, tokenId: number, page: Page) {
  if (tokenId > (await registry.agentCount())) return undefined;
  const [agent, total] = await Promise.all([readAgent(registry, tokenId), registry.auditCount(tokenId)]);
  const reads = idsOnPage(total, page).map((auditId) => registry.audit(tokenId, auditId));
  return { agent, items: (await Promise.all(reads)).map(auditViewOf), total };
}

/**
 * Reads the registry for the server, together with the stored audits. A method returns undefined for an id that the
 * registry does not have. `open` is called again for each read until it succeeds.
 */
export function createRegistryReader(open: () => Promise<Registry>, store: Store, home: string) {
  let registry: Registry | undefined;

  function cached<Args extends unknown[], Value>(
    read: (registry: Registry, ...args: Args) => Promise<Value>,
  ) {
    const cache = new LRUCache<string, Promise<Value>>({ max: 200, ttl: CACHE_TTL_MS });
    async function readNow(args: Args): Promise<Value> {
      registry ??= await open();
      return read(registry, ...args);
    }
    return (...args: Args) => {
      const key = JSON.stringify(args);
      const answer =
        cache.get(key) ?? readNow(args).catch((error) => Promise.reject(explainChainError(error)));
      cache.set(key, answer, { noUpdateTTL: true });
      return answer;
    };
  }

  async function readAudit(
    from: Registry,
    tokenId: number,
    auditId: number,
  ): Promise<RecordedAudit | undefined> {
    if (tokenId > (await from.agentCount()) || auditId > (await from.auditCount(tokenId))) return undefined;
    const [agent, raw] = await Promise.all([readAgent(from, tokenId), from.audit(tokenId, auditId)]);
    const record = auditViewOf(raw);
    const job = await (await openJobStore(store, from)).job(raw.requestHash);
    const stored = job?.runId && record.reportHash ? await auditsIn(store).get(job.runId) : undefined;
    if (!job || !stored) return { agent, record };
    const { report, reportHash } = buildAuditBundle(stored);
    const bundle =
      (job.state === 'dropped' ? undefined : localEvidence(home, record, job).matchesChain) ?? null;
    // The result is compared too, because an operator could record the right hash beside another result.
    const isSame =
      `0x${reportHash}` === record.reportHash &&
      report.score === record.score &&
      report.reasons.join() === record.reasons.join() &&
      report.status === (record.status === 'Compensated' ? 'Slashed' : record.status);
    return { agent, record, runId: job.runId, report, matches: { report: isSame, bundle } };
  }

  /** The ids of the stored audits whose result is final in this registry. */
  async function readRecordedRuns(from: Registry): Promise<Set<string>> {
    const jobs = await (await openJobStore(store, from)).jobs('settled');
    return new Set(jobs.flatMap(({ runId, isCancelled }) => (runId && !isCancelled ? [runId] : [])));
  }

  return {
    agents: cached(listAgents),
    agent: cached(readHistory),
    audit: cached(readAudit),
    recordedRuns: cached(readRecordedRuns),
  };
}
