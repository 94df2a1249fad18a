import type { KeyObject } from 'node:crypto';
import { z } from 'zod';
import { sha256 } from '../../core/digest.ts';
import { envelopeOf, isSignedBy, statementOf } from '../attestation.ts';
import { ARTIFACTS, CHECKSUMS, checksumsOf, ENVELOPE, LOCKS, MANIFEST } from '../bundle.ts';
import { keyIdOf } from '../keys.ts';
import { isSame, type OpenedBundle } from './opened-bundle.ts';

// That the folder holds the bytes that were exported, and no others. Each check yields its problems.

export function* checkManifest(bundle: OpenedBundle): Iterable<string> {
  const { artifacts, configuration, evidence_bundle, sbom } = bundle.manifest;
  const paths = bundle.artifactPaths;
  const known: string[] = Object.values(ARTIFACTS);
  if (new Set(paths).size < paths.length) yield 'the manifest lists a path twice';
  for (const path of known) if (!paths.includes(path)) yield `the manifest does not list ${path}`;
  for (const path of paths)
    if (!known.includes(path) && !path.startsWith(LOCKS)) yield `${path} is no part of a bundle`;
  const pointers = [
    [ARTIFACTS.evidence, evidence_bundle],
    [ARTIFACTS.sbom, sbom],
    [ARTIFACTS.config, { path: configuration.public_config_path, sha256: configuration.public_config_hash }],
  ] as const;
  for (const [path, pointer] of pointers) {
    const listed = artifacts.find((each) => each.path === path);
    if (!isSame(pointer, { path, sha256: listed?.sha256 }))
      yield `the manifest's pointer to ${path} does not match its list`;
  }
}

function summedPaths(bundle: OpenedBundle): string[] {
  return [...bundle.artifactPaths, MANIFEST, ...(bundle.manifest.signed_by ? [ENVELOPE] : [])];
}

export function* checkFiles(bundle: OpenedBundle): Iterable<string> {
  const { entries } = bundle.folder;
  for (const [path, kind] of entries)
    if (kind !== 'file') yield `${path} is ${kind === 'empty folder' ? 'an' : 'a'} ${kind}`;
  const expected = new Set([...summedPaths(bundle), CHECKSUMS]);
  for (const [path, kind] of entries)
    if (kind === 'file' && !expected.has(path)) yield `${path} is not listed in the manifest`;
  for (const path of expected) if (!entries.has(path)) yield `${path} is missing`;
}

export function* checkDigests(bundle: OpenedBundle): Iterable<string> {
  for (const { path, sha256: digest } of bundle.manifest.artifacts)
    if (sha256(bundle.bytes(path)) !== digest) yield `${path} does not have the digest in the manifest`;
  if (!bundle.bytes(CHECKSUMS).equals(checksumsOf(bundle.files(summedPaths(bundle)))))
    yield `${CHECKSUMS} does not match the files`;
}

const envelopeSchema = z.object({
  payload: z.string(),
  signatures: z.tuple([z.object({ sig: z.string() })]),
});

/** The envelope is made again and compared byte for byte, so that no part of it is left to chance. */
export function* checkSignature(bundle: OpenedBundle, publicKey: KeyObject | undefined): Iterable<string> {
  const { manifest } = bundle;
  if (manifest.signed_by === null) {
    if (publicKey) yield 'a key was given, but the bundle is not signed';
    return;
  }
  const { payload, signatures } = bundle.json(ENVELOPE, envelopeSchema);
  const [signed, signature] = [Buffer.from(payload, 'base64'), Buffer.from(signatures[0].sig, 'base64')];
  const statement = statementOf(bundle.files([...bundle.artifactPaths, MANIFEST]), manifest, bundle.gate);
  if (!statement.equals(signed)) yield 'the signed statement is not about these files';
  if (!bundle.bytes(ENVELOPE).equals(envelopeOf(signed, manifest.signed_by, signature)))
    yield `${ENVELOPE} is not as it was written`;
  if (publicKey && keyIdOf(publicKey) !== manifest.signed_by)
    yield `it is signed by the key ${manifest.signed_by.slice(0, 16)}, not by the one given`;
  else if (publicKey && !isSignedBy(publicKey, signed, signature)) yield 'the signature is not valid';
}
