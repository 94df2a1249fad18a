import { existsSync } from 'node:fs';
import { folderOnDisk, verifyBundle } from '../../signing/index.ts';
import type { Store } from '../../store/index.ts';
import { AUDIT_BUNDLE, bundleFolder } from '../index.ts';
import { type ListenerJob, openJobStore } from './listener/job-store.ts';
import type { Registry } from './registry.ts';
import { type AuditView, readAgentWithAudits } from './views.ts';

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
