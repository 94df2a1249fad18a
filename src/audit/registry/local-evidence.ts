import { existsSync } from 'node:fs';
import { onDisk } from '../../signing/index.ts';
import { bundleFolder, verifyAuditBundle } from '../index.ts';
import type { Job } from './listener/ledger.ts';
import type { AuditView } from './views.ts';

/** What this state folder has of an audit on chain. */
export interface LocalEvidence {
  runId?: string;
  evidence?: string;
  /** The bundle verifies, and has the hash and the score that the chain has. */
  matchesChain?: boolean;
  /** Why the listener has not recorded it. */
  problem?: string;
}

export function localEvidence(home: string, jobs: Job[], tokenId: number, audit: AuditView): LocalEvidence {
  const job = jobs.find(
    (each) => each.state !== 'dropped' && each.tokenId === tokenId && each.auditId === audit.auditId,
  );
  const folder = job?.runId && bundleFolder(home, job.runId);
  if (!folder || !existsSync(folder) || !audit.evidenceHash) return { problem: job?.problem };
  const found = verifyAuditBundle(onDisk(folder), {}).audit;
  const matchesChain = `0x${found?.evidenceHash}` === audit.evidenceHash && found?.score === audit.score;
  return { runId: job.runId, evidence: folder, matchesChain };
}
