import { existsSync } from 'node:fs';
import { formatEther, type Hex, zeroHash } from 'viem';
import { folderOnDisk, verifyBundle } from '../../signing/index.ts';
import type { Store } from '../../store/index.ts';
import { chunked } from '../../util/index.ts';
import { AUDIT_BUNDLE, bundleFolder } from '../index.ts';
import { AUDIT_STATUSES, DISPUTES } from './abi.ts';
import { isoTime } from './errors.ts';
import { type ListenerJob, openJobStore } from './listener/job-store.ts';
import type { ChainAuditRecord, Registry } from './registry.ts';

// The registry's records as plain JSON. Amounts are in ETH, and are strings so that they stay exact.

const CONCURRENT_READS = 20;

export type AuditView = ReturnType<typeof auditViewOf>;
export type AgentView = Awaited<ReturnType<typeof readAgent>>;

export function auditViewOf(record: ChainAuditRecord) {
  const unlessZero = (hash: Hex): Hex | null => (hash === zeroHash ? null : hash);
  return {
    auditId: Number(record.auditId),
    status: AUDIT_STATUSES[record.status] ?? 'Pending',
    score: record.auditScore,
    reasons: record.reasons.split(',').filter(Boolean),
    /** The time of the result, or of the request while there is none. */
    time: isoTime(record.timestamp),
    manifestUrl: record.manifestUrl,
    manifestHash: unlessZero(record.manifestHash),
    imageDigest: unlessZero(record.imageDigest)?.replace('0x', 'sha256:') ?? null,
    reportHash: unlessZero(record.reportHash),
    evidenceHash: unlessZero(record.evidenceHash),
    slashed: formatEther(record.slashedAmount),
    dispute: DISPUTES[record.dispute] ?? 'None',
    /** The deadline for the operator's result, the developer's appeal or the arbiter's ruling, whichever is next. */
    deadline: record.deadline === 0n ? null : isoTime(record.deadline),
  };
}

export async function readAgent({ read }: Registry, tokenId: number) {
  const { agentName: name, developer, totalBond, ...profile } = await read.getAgentProfile([BigInt(tokenId)]);
  const { blacklisted, creditScore, passed, failed, slashed } = profile;
  const bond = formatEther(totalBond);
  return { tokenId, name, developer, bond, blacklisted, creditScore, passed, failed, slashed };
}

/** Reads the ids from 1 to `count`, a few at a time. */
async function readAll<Item>(count: number, read: (id: number) => Promise<Item>): Promise<Item[]> {
  const ids = Array.from({ length: count }, (_id, index) => index + 1);
  const items: Item[] = [];
  for (const batch of chunked(ids, CONCURRENT_READS)) items.push(...(await Promise.all(batch.map(read))));
  return items;
}

export async function readAgents(registry: Registry): Promise<AgentView[]> {
  return readAll(await registry.agentCount(), (tokenId) => readAgent(registry, tokenId));
}

export async function readAgentWithAudits(registry: Registry, tokenId: number) {
  const [agent, count] = await Promise.all([readAgent(registry, tokenId), registry.auditCount(tokenId)]);
  const records = await readAll(count, (auditId) => registry.audit(tokenId, auditId));
  return { ...agent, audits: records.map(auditViewOf) };
}

/** What this state folder has for an audit on chain. */
export interface LocalEvidence {
  runId?: string;
  evidence?: string;
  /** The bundle verifies, and has the hash and the score that are on chain. */
  matchesChain?: boolean;
  /** Why the listener has not recorded a result. */
  problem?: string;
}

export function localEvidence(home: string, audit: AuditView, job?: ListenerJob): LocalEvidence {
  const folder = job?.runId && bundleFolder(home, job.runId);
  if (!folder || !existsSync(folder) || !audit.evidenceHash) return { problem: job?.problem };
  const saved = verifyBundle(AUDIT_BUNDLE, folderOnDisk(folder)).audit;
  const matchesChain = `0x${saved?.evidenceHash}` === audit.evidenceHash && saved?.score === audit.score;
  return { runId: job.runId, evidence: folder, matchesChain };
}

/** Reads an agent and its audits from the chain, and adds the local evidence of each. */
export async function readAgentStatus(registry: Registry, tokenId: number, store: Store, home: string) {
  const agent = await readAgentWithAudits(registry, tokenId);
  const allJobs = await (await openJobStore(store, registry)).jobs();
  const jobs = allJobs.filter((job) => job.tokenId === tokenId && job.state !== 'dropped');
  const jobOf = ({ auditId }: AuditView) => jobs.find((job) => job.auditId === auditId);
  const audits = agent.audits.map((audit) => ({ ...audit, ...localEvidence(home, audit, jobOf(audit)) }));
  return { ...agent, audits };
}
