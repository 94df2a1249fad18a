import type { KeyObject } from 'node:crypto';
import { z } from 'zod';
import {
  artifactsOf,
  CHECKSUMS,
  type Claim,
  type Files,
  formatId,
  jsonFile,
  keyIdOf,
  listingSchema,
  seal,
} from '../../signing/index.ts';
import { sha256 } from '../../util/index.ts';
import type { StoredAudit } from '../record/audit-store.ts';
import { type AuditReport, reportOf } from '../verdict/report.ts';
import { auditMarkdown } from './summary.ts';

export const AUDIT_MANIFEST = 'audit-evidence.json';
export const AUDIT_ARTIFACTS = {
  trace: 'trace.jsonl',
  report: 'audit-report.json',
  summary: 'summary.md',
} as const;

export const auditManifestSchema = z.strictObject({
  schema_version: formatId('mantlet.audit-evidence.v1'),
  run_id: z.string(),
  mantlet: z.string(),
  ...listingSchema.shape,
});

export function claimOf({
  scope,
  status,
  score,
  reasons,
  agentName,
  manifestHash,
  imageDigest,
  request,
}: AuditReport): Claim {
  return {
    predicateType: 'urn:mantlet:audit:v1',
    predicate: {
      scope,
      status,
      score,
      reasons,
      agent_name: agentName,
      manifest_hash: manifestHash,
      image_digest: imageDigest,
      request,
    },
  };
}

/** SHA256SUMS names every other file, the signature too, so its digest stands for the bundle. */
export const evidenceHashOf = (checksums: Buffer | undefined): string => sha256(checksums ?? '');

export interface AuditBundle {
  files: Files;
  report: AuditReport;
  evidenceHash: string;
  reportHash: string;
}

/** The same run and key always give the same bytes, so a bundle that was lost can be made again. */
export function buildAuditBundle({ id, version, trace }: StoredAudit, key?: KeyObject): AuditBundle {
  const report = reportOf(trace);
  const reportFile = jsonFile(report);
  const artifacts: Files = new Map([
    [AUDIT_ARTIFACTS.trace, Buffer.from(trace.map((event) => `${JSON.stringify(event)}\n`).join(''))],
    [AUDIT_ARTIFACTS.report, reportFile],
    [AUDIT_ARTIFACTS.summary, Buffer.from(auditMarkdown(report))],
  ]);
  const manifest: z.output<typeof auditManifestSchema> = {
    schema_version: 'mantlet.audit-evidence.v1',
    run_id: id,
    mantlet: version,
    artifacts: artifactsOf(artifacts),
    signed_by: key ? keyIdOf(key) : null,
  };
  const files = seal(artifacts.set(AUDIT_MANIFEST, jsonFile(manifest)), claimOf(report), key);
  return {
    files,
    report,
    evidenceHash: evidenceHashOf(files.get(CHECKSUMS)),
    reportHash: sha256(reportFile),
  };
}
