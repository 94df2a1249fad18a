import { z } from 'zod';
import {
  CHECKSUMS,
  type Folder,
  integrityChecks,
  isSame,
  runChecks,
  SealedFolder,
  trustIn,
  type Verification,
  type VerifyOptions,
} from '../../signing/index.ts';
import { lineAt, tooMuchJson } from '../../util/files/index.ts';
import { exceededLimit, validate } from '../../util/index.ts';
import type { AuditEvent } from '../record/audit-trace.ts';
import { auditEntrySchema } from '../record/audit-trace.ts';
import { type AuditReport, reportOf } from '../verdict/report.ts';
import { scopeNote } from '../verdict/tables.ts';
import {
  AUDIT_ARTIFACTS,
  AUDIT_MANIFEST,
  auditManifestSchema,
  claimOf,
  evidenceHashOf,
} from './audit-bundle.ts';
import { auditMarkdown } from './summary.ts';

/** Far more than an audit lists. */
const MOST_EVENTS = 100_000;
const eventSchema = z.intersection(z.object({ t: z.number(), seq: z.int() }), auditEntrySchema);

class OpenedAudit extends SealedFolder {
  readonly manifestPath = AUDIT_MANIFEST;
  private recomputed: AuditReport | undefined;

  get manifest(): z.output<typeof auditManifestSchema> {
    return this.once(AUDIT_MANIFEST, auditManifestSchema);
  }

  get claim(): ReturnType<typeof claimOf> {
    return claimOf(this.report);
  }

  /** Made again from the trace. */
  get report(): AuditReport {
    const { trace } = AUDIT_ARTIFACTS;
    const eventOf = (line: string, index: number): AuditEvent => {
      const event = JSON.parse(line);
      if (exceededLimit(event, { characters: Number.POSITIVE_INFINITY, depth: 100 }))
        throw new Error(`${trace} is too deep`);
      validate(eventSchema, event, { locate: () => `${trace}:${index + 1}` });
      // As written, since the schema would put its keys in another order.
      return event;
    };
    if (this.recomputed) return this.recomputed;
    const text = this.text(trace).trimEnd();
    const excess = lineAt(text, text.length) > MOST_EVENTS ? 'too many events' : tooMuchJson(text);
    if (excess) throw new Error(`${trace}: ${excess}`);
    this.recomputed = reportOf(text.split('\n').map(eventOf));
    return this.recomputed;
  }
}

function* checkListing({ artifactPaths }: OpenedAudit): Iterable<string> {
  if (!isSame(artifactPaths, Object.values(AUDIT_ARTIFACTS).sort()))
    yield "the manifest does not list an audit's files";
}

function* checkReport(bundle: OpenedAudit): Iterable<string> {
  const { report, summary } = AUDIT_ARTIFACTS;
  if (!isSame(bundle.json(report, z.unknown()), bundle.report))
    yield `${report} does not follow from the trace`;
  if (bundle.text(summary) !== auditMarkdown(bundle.report))
    yield `${summary} does not follow from the trace`;
}

function* checkPass({ report }: OpenedAudit): Iterable<string> {
  if (report.status !== 'Passed') yield `the audit's result is ${report.status}`;
  if (report.scope !== 'sandbox') yield 'the agent did not run in the sandbox';
}

export function verifyAuditBundle(
  folder: Folder,
  { publicKey, requireCleanSource, requirePass }: VerifyOptions,
): Verification {
  const bundle = new OpenedAudit(folder);
  const verification = runChecks(bundle, {
    manifest: checkListing,
    ...integrityChecks(publicKey),
    report: checkReport,
    ...(requireCleanSource && {
      'clean-source': () => ['an audit is of an image, and says nothing of a source tree'],
    }),
    ...(requirePass && { verdict: checkPass }),
  });
  if (!verification.valid) return verification;

  const { status, score, reasons, agentName, imageDigest, request } = bundle.report;
  const evidenceHash = evidenceHashOf(bundle.bytes(CHECKSUMS));
  const { caveat, ...signing } = trustIn(bundle, publicKey);
  return {
    ...verification,
    ...signing,
    audit: { status, score, reasons, evidenceHash },
    facts: [
      `An audit of ${agentName ?? 'an agent with no name'}${imageDigest ? `, whose image is ${imageDigest}` : ''}.`,
      ...(request
        ? [
            `It answers audit ${request.audit_id} of token ${request.token_id}, in ${request.registry} on chain ${request.chain_id}.`,
          ]
        : []),
      `Evidence hash: 0x${evidenceHash}`,
    ],
    caveats: [scopeNote(bundle.report) ?? [], caveat].flat(),
  };
}
