import { existsSync } from 'node:fs';
import { folderOnDisk, verifyBundle } from '../../signing/index.ts';
import { AUDIT_BUNDLE, bundleFolder } from '../index.ts';
import type { ListenerJob } from './listener/ledger.ts';
import type { AuditView } from './views.ts';

/** What this state folder has for an audit on chain. */
export interface LocalEvidence {
  runId?: string;
  evidence?: string;
  /** The bundle verifies, and has the hash and the score that are on chain. */
  matchesChain?: boolean;
  /** Why the listener has not recorded a result. */
  problem?: string;
}

export function localEvidence(
  home: string,
  jobs: ListenerJob[],
  tokenId: number,
  audit: AuditView,
): LocalEvidence {
  const current = jobs.filter(({ state }) => state !== 'dropped');
  const { runId, problem } =
    current.find((job) => job.tokenId === tokenId && job.auditId === audit.auditId) ?? {};
  const folder = runId && bundleFolder(home, runId);
  if (!folder || !existsSync(folder) || !audit.evidenceHash) return { problem };
  const saved = verifyBundle(AUDIT_BUNDLE, folderOnDisk(folder)).audit;
  const matchesChain = `0x${saved?.evidenceHash}` === audit.evidenceHash && saved?.score === audit.score;
  return { runId, evidence: folder, matchesChain };
}
