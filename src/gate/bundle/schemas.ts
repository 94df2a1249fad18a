import { z } from 'zod';
import {
  type BundleReader,
  baseManifestSchema,
  type Claim,
  schemaVersion,
  sha256Schema,
} from '../../signing/index.ts';
import { distinct, memoize } from '../../util/index.ts';
import { GATE_VERDICTS } from '../checks.ts';
import { snapshotSchema } from '../snapshot/snapshot.ts';
import { thresholdsSchema } from '../thresholds.ts';

// The files of a release's evidence bundle, and their schemas. docs/reference/evidence.md describes them.

export const ARTIFACTS = {
  evidence: 'evidence.json',
  summary: 'summary.md',
  quality: 'quality-report.json',
  comparison: 'comparison-report.json',
  gate: 'release-gate.json',
  sbom: 'sbom.cdx.json',
  config: 'public-config.json',
  cases: 'cases.json',
} as const;
export const LOCKS_FOLDER = 'locks/';
export const RELEASE_MANIFEST = 'release-evidence.json';

const FORMAT_1 = 'mantlet.release-evidence.v1';
/** Format 2 tests whether a regression could be chance, and gives each package in the SBOM its source. */
export const FORMAT_2 = 'mantlet.release-evidence.v2';

export const explicitVersion = z
  .string()
  .trim()
  .regex(
    /^(?!(?:latest|unknown)$)[^\s\p{C}]{1,100}$/iu,
    'expected a version such as 1.4.0, not "latest" or "unknown"',
  );

const releaseSchema = z.strictObject({
  name: z.string(),
  version: explicitVersion,
  /** Null outside a git repository, which counts as dirty. */
  git_sha: z
    .string()
    .regex(/^(?:[\da-f]{40}|[\da-f]{64})$/, 'expected 40 hex digits')
    .nullable(),
  source_dirty: z.boolean(),
  generated_at: z.iso.datetime({ offset: true, error: 'expected a time with a zone' }),
});
export type Release = z.output<typeof releaseSchema>;

const fileReference = z.strictObject({ path: z.string(), sha256: sha256Schema });

export const releaseManifestSchema = z.strictObject({
  schema_version: schemaVersion(FORMAT_1, FORMAT_2),
  release: releaseSchema,
  components: z.strictObject({
    profile: z.string(),
    mantlet: explicitVersion,
    node: explicitVersion,
    database: explicitVersion,
    model_identifiers: z.array(z.string()),
    /** `undeclared`: a target does not name its models, so the list may be incomplete. */
    model_use: z.enum(['none', 'listed', 'undeclared']),
  }),
  configuration: z.strictObject({
    public_config_path: z.string(),
    public_config_hash: sha256Schema,
    secret_values_included: z.literal(false),
  }),
  runs: z.array(z.strictObject({ run_id: z.string(), trial_ids: z.array(z.string()) })).min(1),
  evidence_bundle: fileReference,
  sbom: fileReference,
  ...baseManifestSchema.shape,
});
export type ReleaseManifest = z.output<typeof releaseManifestSchema>;

const releaseEvidenceSchema = z.strictObject({
  schema_version: schemaVersion('mantlet.evidence.v1'),
  release: releaseSchema,
  profile: z.string(),
  runs: snapshotSchema,
});
export type ReleaseEvidence = z.output<typeof releaseEvidenceSchema>;

export function releaseClaim(
  { version, git_sha, source_dirty }: Release,
  { verdict, result_hash }: { verdict: string; result_hash: string },
): Claim {
  return {
    predicateType: 'urn:mantlet:release-gate:v1',
    predicate: { verdict, result_hash, version, git_sha, source_dirty },
  };
}

export function modelsIn({ runs }: ReleaseEvidence) {
  const model_identifiers = distinct(runs.flatMap(({ models }) => models));
  const isUndeclared = runs.some(({ undeclared_agents }) => undeclared_agents.length > 0);
  const model_use = isUndeclared ? 'undeclared' : model_identifiers.length > 0 ? 'listed' : 'none';
  return { model_identifiers, model_use } as const;
}

export function runIdsIn({ runs }: ReleaseEvidence): ReleaseManifest['runs'] {
  return runs.map(({ id, trials }) => ({ run_id: id, trial_ids: trials.map((trial) => trial.id) }));
}

export type ReleaseReader = BundleReader<ReleaseManifest>;

const gateSchema = z.looseObject({
  schema_version: z.literal('mantlet.release-gate.v1'),
  verdict: z.enum(GATE_VERDICTS),
  compared: z.array(z.array(z.string()).min(1).max(2)),
  policy: thresholdsSchema,
  policy_hash: z.string(),
  source_snapshot_hash: z.string(),
  result_hash: z.string(),
  checks: z.array(z.looseObject({})),
});

export const readGate = memoize((bundle: ReleaseReader) => bundle.json(ARTIFACTS.gate, gateSchema));
export const readEvidence = memoize((bundle: ReleaseReader) =>
  bundle.json(ARTIFACTS.evidence, releaseEvidenceSchema),
);

/** A bundle is verified by the rules of the format that it was written in. */
export const isFormat1 = ({ manifest }: ReleaseReader): boolean => manifest.schema_version === FORMAT_1;
