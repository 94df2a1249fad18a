import type { KeyObject } from 'node:crypto';
import { z } from 'zod';
import { CHECKSUMS, checksumsOf, ENVELOPE } from '../gate/bundle/bundle.ts';
import { sha256 } from '../util/index.ts';
import { envelopeOf, isSignedBy, statementOf } from './attestation.ts';
import { keyIdOf } from './keys.ts';
import type { SealedFolder } from './bundle-reader.ts';

// That the folder holds the bytes that were exported, and no others. Each check yields its problems.

function summedPaths(bundle: SealedFolder): string[] {
  return [...bundle.artifactPaths, bundle.manifestPath, ...(bundle.manifest.signed_by ? [ENVELOPE] : [])];
}

function* checkFiles(bundle: SealedFolder): Iterable<string> {
  const { entries } = bundle.folder;
  for (const [path, kind] of entries)
    if (kind !== 'file') yield `${path} is ${kind === 'empty folder' ? 'an' : 'a'} ${kind}`;
  const expected = new Set([...summedPaths(bundle), CHECKSUMS]);
  for (const [path, kind] of entries)
    if (kind === 'file' && !expected.has(path)) yield `${path} is not listed in the manifest`;
  for (const path of expected) if (!entries.has(path)) yield `${path} is missing`;
}

function* checkDigests(bundle: SealedFolder): Iterable<string> {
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
function* checkSignature(bundle: SealedFolder, publicKey: KeyObject | undefined): Iterable<string> {
  const { manifest } = bundle;
  if (manifest.signed_by === null) {
    if (publicKey) yield 'a key was given, but the bundle is not signed';
    return;
  }
  const { payload, signatures } = bundle.json(ENVELOPE, envelopeSchema);
  const [signed, signature] = [Buffer.from(payload, 'base64'), Buffer.from(signatures[0].sig, 'base64')];
  const statement = statementOf(bundle.files([...bundle.artifactPaths, bundle.manifestPath]), bundle.claim);
  if (!statement.equals(signed)) yield 'the signed statement is not about these files';
  if (!bundle.bytes(ENVELOPE).equals(envelopeOf(signed, manifest.signed_by, signature)))
    yield `${ENVELOPE} is not as it was written`;
  if (publicKey && keyIdOf(publicKey) !== manifest.signed_by)
    yield `it is signed by the key ${manifest.signed_by.slice(0, 16)}, not by the one given`;
  else if (publicKey && !isSignedBy(publicKey, signed, signature)) yield 'the signature is not valid';
}

export function integrityChecks(
  publicKey: KeyObject | undefined,
): Record<string, (bundle: SealedFolder) => Iterable<string>> {
  return {
    files: checkFiles,
    digests: checkDigests,
    [publicKey ? 'signature' : 'attestation']: (bundle: SealedFolder) => checkSignature(bundle, publicKey),
  };
}
