import type { KeyObject } from 'node:crypto';
import { z } from 'zod';
import { sha256 } from '../util/index.ts';
import { type Claim, envelopeOf, isSignedBy, statementOf } from './attestation.ts';
import type { BundleReader } from './bundle-reader.ts';
import { keyIdOf } from './keys.ts';
import { CHECKSUMS, checksumsOf, ENVELOPE } from './manifest.ts';

// Checks that a folder holds the bytes that were exported, and no others. Each check yields its problems.

function checksummedPaths({ artifactPaths, manifestPath, manifest }: BundleReader): string[] {
  return [...artifactPaths, manifestPath, ...(manifest.signed_by ? [ENVELOPE] : [])];
}

export function* checkFiles(bundle: BundleReader): Iterable<string> {
  const { entries } = bundle.folder;
  const expected = new Set([...checksummedPaths(bundle), CHECKSUMS]);
  for (const [path, kind] of entries) {
    if (kind !== 'file') yield `${path} is ${kind === 'empty folder' ? 'an' : 'a'} ${kind}`;
    else if (!expected.has(path)) yield `${path} is not listed in the manifest`;
  }
  for (const path of expected) if (!entries.has(path)) yield `${path} is missing`;
}

export function* checkDigests(bundle: BundleReader): Iterable<string> {
  for (const { path, sha256: digest } of bundle.manifest.artifacts)
    if (sha256(bundle.bytes(path)) !== digest) yield `${path} does not have the digest in the manifest`;
  if (!bundle.bytes(CHECKSUMS).equals(checksumsOf(bundle.files(checksummedPaths(bundle)))))
    yield `${CHECKSUMS} does not match the files`;
}

const base64Bytes = z.string().transform((text) => Buffer.from(text, 'base64'));
const envelopeSchema = z.object({
  payload: base64Bytes,
  signatures: z.tuple([z.object({ sig: base64Bytes })]),
});

/** Rebuilds the envelope and compares it byte for byte, so that no change to it goes unnoticed. */
export function* checkSignature(
  bundle: BundleReader,
  claimOf: () => Claim,
  publicKey?: KeyObject,
): Iterable<string> {
  const keyId = bundle.manifest.signed_by;
  if (keyId === null) {
    if (publicKey) yield 'a key was given, but the bundle is not signed';
    return;
  }
  const { payload, signatures } = bundle.json(ENVELOPE, envelopeSchema);
  const [{ sig }] = signatures;
  const statement = statementOf(bundle.files([...bundle.artifactPaths, bundle.manifestPath]), claimOf());
  if (!statement.equals(payload)) yield 'the signed statement is not about these files';
  if (!bundle.bytes(ENVELOPE).equals(envelopeOf(payload, keyId, sig))) yield `${ENVELOPE} has been changed`;
  if (!publicKey) return;
  if (keyIdOf(publicKey) !== keyId)
    yield `it is signed by the key ${keyId.slice(0, 16)}, not by the one given`;
  else if (!isSignedBy(publicKey, payload, sig)) yield 'the signature is not valid';
}
