import type { KeyObject } from 'node:crypto';
import { z } from 'zod';
import {
  type BundleKind,
  type BundleReader,
  baseManifestSchema,
  CHECKSUMS,
  type Claim,
  type Files,
  isSameJson,
  jsonFile,
  schemaVersion,
  sealBundle,
  type Verification,
} from '../../signing/index.ts';
import { jsonSizeProblem, lineAt } from '../../util/files/index.ts';
import { exceededLimit, memoize, sha256, validate } from '../../util/index.ts';
import type { StoredAudit } from '../record/audit-store.ts';
import { type AuditEvent, auditEntrySchema } from '../record/events.ts';
import { type AuditReport, reportOf } from '../verdict/report.ts';
import { scopeNote } from '../verdict/tables.ts';
import { auditMarkdown, requestLabel } from './summary.ts';

const TRACE = 'trace.jsonl';
const REPORT = 'audit-report.json';
const SUMMARY = 'summary.md';
const SCHEMA_VERSION = 'mantlet.audit-evidence.v1';
/** This is far more than an audit records. */
const MAX_EVENTS = 100_000;

const manifestSchema = z.strictObject({
  schema_version: schemaVersion(SCHEMA_VERSION),
  run_id: z.string(),
  mantlet: z.string(),
  ...baseManifestSchema.shape,
});
const eventSchema = z.intersection(z.object({ t: z.number(), seq: z.int() }), auditEntrySchema);

type Manifest = z.output<typeof manifestSchema>;
type Verified = { audit: Pick<AuditReport, 'status' | 'score' | 'reasons'> & { evidenceHash: string } };

export type AuditVerification = Verification<Verified>;

function claimFor(report: AuditReport): Claim {
  const { scope, status, score, reasons, request } = report;
  const { agentName: agent_name, manifestHash: manifest_hash, imageDigest: image_digest } = report;
  const predicate = { scope, status, score, reasons, agent_name, manifest_hash, image_digest, request };
  return { predicateType: 'urn:mantlet:audit:v1', predicate };
}

/** The hashes that go on chain. SHA256SUMS lists every other file, so its hash identifies the whole bundle. */
export function bundleHashes(read: (path: string) => Buffer | undefined) {
  return { evidenceHash: sha256(read(CHECKSUMS) ?? ''), reportHash: sha256(read(REPORT) ?? '') };
}

/** The same audit and key always give the same bytes, so a lost bundle can be built again. */
export function buildAuditBundle({ id, version, trace }: StoredAudit, key?: KeyObject) {
  const report = reportOf(trace);
  const artifacts: Files = new Map([
    [TRACE, Buffer.from(trace.map((event) => `${JSON.stringify(event)}\n`).join(''))],
    [REPORT, jsonFile(report)],
    [SUMMARY, Buffer.from(auditMarkdown(report))],
  ]);
  const manifest = { schema_version: SCHEMA_VERSION, run_id: id, mantlet: version } as const;
  const files = sealBundle(AUDIT_BUNDLE, { artifacts, manifest, claim: claimFor(report), key });
  return { files, report, ...bundleHashes((path) => files.get(path)) };
}

function parseEvent(line: string, index: number): AuditEvent {
  const event = JSON.parse(line);
  if (exceededLimit(event, { characters: Number.POSITIVE_INFINITY, depth: 100 }))
    throw new Error(`${TRACE} is nested too deeply`);
  validate(eventSchema, event, { locate: () => `${TRACE}:${index + 1}` });
  // The schema's output is not used, because it would have the keys in another order.
  return event;
}

const recomputeReport = memoize((bundle: BundleReader<Manifest>): AuditReport => {
  const text = bundle.text(TRACE).trimEnd();
  const excess = lineAt(text, text.length) > MAX_EVENTS ? 'too many events' : jsonSizeProblem(text);
  if (excess) throw new Error(`${TRACE}: ${excess}`);
  return reportOf(text.split('\n').map(parseEvent));
});

export const AUDIT_BUNDLE: BundleKind<Manifest, Verified> = {
  manifestPath: 'audit-evidence.json',
  manifestSchema,
  claimOf: (bundle) => claimFor(recomputeReport(bundle)),
  *checkManifest({ artifactPaths }) {
    if (!isSameJson(artifactPaths, [REPORT, SUMMARY, TRACE]))
      yield "the manifest does not list an audit's files";
  },
  contentChecks: {
    *report(bundle) {
      const report = recomputeReport(bundle);
      if (!isSameJson(bundle.json(REPORT, z.unknown()), report))
        yield `${REPORT} does not follow from the trace`;
      if (bundle.text(SUMMARY) !== auditMarkdown(report)) yield `${SUMMARY} does not follow from the trace`;
    },
  },
  checkCleanSource: () => ['an audit is of an image, and says nothing about a source tree'],
  *checkPass(bundle) {
    const { status, scope } = recomputeReport(bundle);
    if (status !== 'Passed') yield `the audit's result is ${status}`;
    if (scope !== 'sandbox') yield 'the agent did not run in the sandbox';
  },
  describe(bundle) {
    const report = recomputeReport(bundle);
    const { status, score, reasons, agentName, imageDigest, request } = report;
    const { evidenceHash } = bundleHashes((path) => bundle.bytes(path));
    const facts = [
      `An audit of ${agentName ?? 'an agent with no name'}${imageDigest ? `, whose image is ${imageDigest}` : ''}.`,
      ...(request ? [`It answers ${requestLabel(request)}.`] : []),
      `Evidence hash: 0x${evidenceHash}`,
    ];
    return {
      audit: { status, score, reasons, evidenceHash },
      facts,
      caveats: [scopeNote(report) ?? []].flat(),
    };
  },
};
