import { LRUCache } from 'lru-cache';
import type { Store } from '../../store/index.ts';
import { type AuditReport, auditsIn, buildAuditBundle } from '../index.ts';
import { explain } from './errors.ts';
import { openLedger } from './listener/open-ledger.ts';
import { localEvidence } from './local-evidence.ts';
import { type AuditView, type ProfileView, readProfile, viewOf } from './views.ts';
import type { Registry } from './registry.ts';

interface Paging {
  limit: number;
  offset: number;
}

export interface AgentList {
  registry: { address: string; chainId: number };
  items: (ProfileView & { audits: number; latest: AuditView })[];
  total: number;
}

export interface AgentHistory {
  agent: ProfileView;
  items: AuditView[];
  total: number;
}

export interface RecordedAudit {
  agent: ProfileView;
  record: AuditView;
  /** The rest is there only if this state folder did the audit, and its result is on chain. */
  runId?: string;
  report?: AuditReport;
  /** Whether the report, and the bundle on disk, have the hashes that the chain has. Null if there is no bundle. */
  matches?: { report: boolean; bundle: boolean | null };
}

/** Each list is newest first. Undefined is what the registry does not have. */
export interface Directory {
  agents(page: Paging): Promise<AgentList>;
  agent(tokenId: number, page: Paging): Promise<AgentHistory | undefined>;
  audit(tokenId: number, auditId: number): Promise<RecordedAudit | undefined>;
}

/** So that a page which many people look at does not flood the node. */
const FRESH_FOR = 2000;

const idsOn = (total: number, { limit, offset }: Paging): number[] =>
  Array.from(
    { length: Math.max(0, Math.min(limit, total - offset)) },
    (_each, index) => total - offset - index,
  );

const countOf = async ({ read }: Registry, tokenId: number): Promise<number> =>
  Number(await read.getAuditCount([BigInt(tokenId)]));
const has = async ({ read }: Registry, tokenId: number): Promise<boolean> =>
  tokenId <= (await read.totalAgents());

async function agentsIn(registry: Registry, page: Paging): Promise<AgentList> {
  const total = Number(await registry.read.totalAgents());
  const items = await Promise.all(
    idsOn(total, page).map(async (tokenId) => {
      const [profile, audits] = await Promise.all([
        readProfile(registry, tokenId),
        countOf(registry, tokenId),
      ]);
      return { ...profile, audits, latest: viewOf(await registry.audit(tokenId, audits)) };
    }),
  );
  return { registry: { address: registry.address, chainId: registry.node.chainId }, items, total };
}

async function historyIn(
  registry: Registry,
  tokenId: number,
  page: Paging,
): Promise<AgentHistory | undefined> {
  if (!(await has(registry, tokenId))) return undefined;
  const [agent, total] = await Promise.all([readProfile(registry, tokenId), countOf(registry, tokenId)]);
  const records = await Promise.all(idsOn(total, page).map((auditId) => registry.audit(tokenId, auditId)));
  return { agent, items: records.map(viewOf), total };
}

/** The registry, read together with the audits in a state folder. `open` is called anew until it succeeds. */
export function directoryOf(
  open: () => Promise<Registry>,
  { store, home }: { store: Store; home: string },
): Directory {
  const answers = new LRUCache<string, Promise<unknown>>({ max: 200, ttl: FRESH_FOR });
  let opened: Registry | undefined;

  function ask<Value>(question: unknown[], read: (registry: Registry) => Promise<Value>): Promise<Value> {
    const key = JSON.stringify(question);
    const known = answers.get(key) as Promise<Value> | undefined;
    if (known) return known;
    const answer = (async () => {
      opened ??= await open();
      return read(opened);
    })().catch((error) => Promise.reject(explain(error)));
    answers.set(key, answer);
    return answer;
  }

  async function auditIn(
    registry: Registry,
    tokenId: number,
    auditId: number,
  ): Promise<RecordedAudit | undefined> {
    if (!(await has(registry, tokenId)) || auditId > (await countOf(registry, tokenId))) return undefined;
    const [agent, raw] = await Promise.all([
      readProfile(registry, tokenId),
      registry.audit(tokenId, auditId),
    ]);
    const record = viewOf(raw);
    const job = await (await openLedger(store, registry)).ledger.job(raw.requestHash);
    const stored = job?.runId && record.reportHash ? await auditsIn(store).get(job.runId) : undefined;
    if (!job || !stored) return { agent, record };
    const { report, reportHash } = buildAuditBundle(stored);
    const bundle = localEvidence(home, [job], tokenId, record).matchesChain ?? null;
    // The hash alone would leave the operator free to record another result beside it.
    const isSame =
      `0x${reportHash}` === record.reportHash &&
      report.score === record.score &&
      report.reasons.join() === record.reasons.join() &&
      report.status === (record.status === 'Compensated' ? 'Slashed' : record.status);
    return { agent, record, runId: job.runId, report, matches: { report: isSame, bundle } };
  }

  return {
    agents: (page) => ask(['agents', page], (registry) => agentsIn(registry, page)),
    agent: (tokenId, page) => ask(['agent', tokenId, page], (registry) => historyIn(registry, tokenId, page)),
    audit: (tokenId, auditId) =>
      ask(['audit', tokenId, auditId], (registry) => auditIn(registry, tokenId, auditId)),
  };
}
