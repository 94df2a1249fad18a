import { z } from 'zod';
import { sha256 } from '../util/index.ts';

// What every kind of evidence bundle has in common. docs/reference/evidence.md describes the layout.

/** Each file's bytes, by its path in the bundle. */
export type Files = Map<string, Buffer>;

export const ENVELOPE = 'attestation.dsse.json';
export const CHECKSUMS = 'SHA256SUMS';

export const jsonFile = (value: unknown): Buffer => Buffer.from(`${JSON.stringify(value, null, 2)}\n`);

/** True if the path stays inside the bundle and needs no escape in SHA256SUMS. */
export function isPlainPath(path: string): boolean {
  return path.split('/').every((part) => /^[^\\:\p{C}]+$/u.test(part) && part !== '.' && part !== '..');
}

/** The schema of a `schema_version` field that accepts these ids, given oldest first. */
export const schemaVersion = <const Id extends string>(...ids: Id[]) =>
  z.literal(ids, `expected ${ids.at(-1)}; a later format needs a later Mantlet`);

export const sha256Schema = z.string().regex(/^[\da-f]{64}$/, 'expected 64 hex digits');

/** The fields that `sealBundle` adds to the manifest. */
export const baseManifestSchema = z.object({
  artifacts: z.array(
    z.strictObject({
      path: z.string().refine(isPlainPath, 'expected a relative, normalised path'),
      sha256: sha256Schema,
      media_type: z.string(),
    }),
  ),
  /** The id of the signing key, so that a bundle that has lost its envelope is not taken for an unsigned one. */
  signed_by: sha256Schema.nullable(),
});
export type BaseManifest = z.output<typeof baseManifestSchema>;

const MEDIA_TYPES: [ending: string, type: string][] = [
  ['.cdx.json', 'application/vnd.cyclonedx+json'],
  ['.json', 'application/json'],
  ['.jsonl', 'application/jsonl'],
  ['.md', 'text/markdown'],
];

/** The digest and media type of each file, sorted by path. */
export function listArtifacts(files: Files): BaseManifest['artifacts'] {
  return [...files]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([path, bytes]) => ({
      path,
      sha256: sha256(bytes),
      media_type: MEDIA_TYPES.find(([ending]) => path.endsWith(ending))?.[1] ?? 'application/toml',
    }));
}

/** The contents of SHA256SUMS, as `sha256sum` writes them. */
export function checksumsOf(files: Files): Buffer {
  const lines = listArtifacts(files).map((artifact) => `${artifact.sha256}  ${artifact.path}\n`);
  return Buffer.from(lines.join(''));
}
