import { z } from 'zod';
import { distinct, sha256 } from '../../util/index.ts';
import { snapshotSchema } from '../snapshot/snapshot.ts';

// The layout of a bundle, which docs/reference/evidence.md describes.

/** Each file's bytes, by its path in the bundle. */
export type Files = Map<string, Buffer>;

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
export const LOCKS = 'locks/';
export const MANIFEST = 'release-evidence.json';
export const ENVELOPE = 'attestation.dsse.json';
export const CHECKSUMS = 'SHA256SUMS';

export const jsonFile = (value: unknown): Buffer => Buffer.from(`${JSON.stringify(value, null, 2)}\n`);

/** Sorted by path. */
export function digestsOf(files: Files): [path: string, digest: string][] {
  return [...files].sort(([a], [b]) => (a < b ? -1 : 1)).map(([path, bytes]) => [path, sha256(bytes)]);
}

const MEDIA_TYPES: [ending: string, type: string][] = [
  ['.cdx.json', 'application/vnd.cyclonedx+json'],
  ['.json', 'application/json'],
  ['.jsonl', 'application/jsonl'],
  ['.md', 'text/markdown'],
];

export function artifactsOf(files: Files): Listing['artifacts'] {
  return digestsOf(files).map(([path, digest]) => ({
    path,
    sha256: digest,
    media_type: MEDIA_TYPES.find(([ending]) => path.endsWith(ending))?.[1] ?? 'application/toml',
  }));
}

/** As `sha256sum` writes it. */
export function checksumsOf(files: Files): Buffer {
  return Buffer.from(
    digestsOf(files)
      .map(([path, digest]) => `${digest}  ${path}\n`)
      .join(''),
  );
}

/** No part of it can lead out of the bundle, or needs an escape in SHA256SUMS. */
export function isPlainPath(path: string): boolean {
  return path.split('/').every((part) => /^[^\\:\p{C}]+$/u.test(part) && part !== '.' && part !== '..');
}

export const explicitVersion = z
  .string()
  .trim()
  .regex(
    /^(?!(?:latest|unknown)$)[^\s\p{C}]{1,100}$/iu,
    'expected a version such as 1.4.0, not "latest" or "unknown"',
  );

const digest = z.string().regex(/^[\da-f]{64}$/, 'expected 64 hex digits');
const pointer = z.strictObject({ path: z.string(), sha256: digest });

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

/** What a signature says of the files, in in-toto's terms. */
export interface Claim {
  predicateType: string;
  predicate: object;
}

export function releaseClaim(
  { version, git_sha, source_dirty }: Release,
  { verdict, result_hash }: { verdict: string; result_hash: string },
): Claim {
  return {
    predicateType: 'urn:mantlet:release-gate:v1',
    predicate: { verdict, result_hash, version, git_sha, source_dirty },
  };
}

/** What the manifest of every kind of bundle has. */
export const listingSchema = z.object({
  artifacts: z.array(
    pointer.extend({
      path: z.string().refine(isPlainPath, 'expected a relative, normalised path'),
      media_type: z.string(),
    }),
  ),
  /** The id of the signing key, so that a bundle which has lost its envelope does not pass for an unsigned one. */
  signed_by: digest.nullable(),
});
export type Listing = z.output<typeof listingSchema>;

export const formatId = <Id extends string>(id: Id) =>
  z.literal(id, `expected ${id}; a later format needs a later Mantlet`);

/** Format 2 tells chance from a regression, and gives each package of the SBOM its source. */
export const FORMATS = { 1: 'mantlet.release-evidence.v1', 2: 'mantlet.release-evidence.v2' } as const;
export type Format = keyof typeof FORMATS;

export const manifestSchema = z.strictObject({
  schema_version: z.enum(
    Object.values(FORMATS),
    `expected ${FORMATS[2]}; a later format needs a later Mantlet`,
  ),
  release: releaseSchema,
  components: z.strictObject({
    profile: z.string(),
    mantlet: explicitVersion,
    node: explicitVersion,
    database: explicitVersion,
    model_identifiers: z.array(z.string()),
    /** `undeclared`: a target does not say, so the list may lack its models. */
    model_use: z.enum(['none', 'listed', 'undeclared']),
  }),
  configuration: z.strictObject({
    public_config_path: z.string(),
    public_config_hash: digest,
    secret_values_included: z.literal(false),
  }),
  runs: z.array(z.strictObject({ run_id: z.string(), trial_ids: z.array(z.string()) })).min(1),
  evidence_bundle: pointer,
  sbom: pointer,
  ...listingSchema.shape,
});
export type Manifest = z.output<typeof manifestSchema>;

export const evidenceSchema = z.strictObject({
  schema_version: formatId('mantlet.evidence.v1'),
  release: releaseSchema,
  profile: z.string(),
  runs: snapshotSchema,
});
export type Evidence = z.output<typeof evidenceSchema>;

export function modelsIn({
  runs,
}: Pick<Evidence, 'runs'>): Pick<Manifest['components'], 'model_identifiers' | 'model_use'> {
  const model_identifiers = distinct(runs.flatMap(({ models }) => models));
  const isUndeclared = runs.some(({ undeclared_agents }) => undeclared_agents.length > 0);
  return {
    model_identifiers,
    model_use: isUndeclared ? 'undeclared' : model_identifiers.length > 0 ? 'listed' : 'none',
  };
}

export function runIdsIn({ runs }: Evidence): Manifest['runs'] {
  return runs.map(({ id, trials }) => ({ run_id: id, trial_ids: trials.map((trial) => trial.id) }));
}
