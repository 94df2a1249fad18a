import { createPublicKey, type KeyObject } from 'node:crypto';
import { type Claim, signedEnvelope } from './attestation.ts';
import { assertEmptyFolder, folderInMemory, writeFiles } from './folder.ts';
import { keyIdOf } from './keys.ts';
import {
  type BaseManifest,
  CHECKSUMS,
  checksumsOf,
  ENVELOPE,
  type Files,
  jsonFile,
  listArtifacts,
} from './manifest.ts';
import { type BundleKind, type Verification, verifyBundle } from './verify.ts';

interface BundleContents<Manifest> {
  artifacts: Files;
  manifest: Omit<Manifest, keyof BaseManifest>;
  claim: Claim;
  key?: KeyObject;
}

/** Returns the artifacts together with their manifest, a signature if there is a key, and the checksums. */
export function sealBundle<Manifest extends BaseManifest>(
  { manifestPath }: BundleKind<Manifest>,
  { artifacts, manifest, claim, key }: BundleContents<Manifest>,
): Files {
  const listing = { artifacts: listArtifacts(artifacts), signed_by: key ? keyIdOf(key) : null };
  const files = new Map(artifacts).set(manifestPath, jsonFile({ ...manifest, ...listing }));
  if (key) files.set(ENVELOPE, signedEnvelope(files, claim, key));
  return files.set(CHECKSUMS, checksumsOf(files));
}

/** Writes a sealed bundle to the new or empty folder `out`, but only if it verifies. Returns the paths written. */
export function writeBundle<Manifest extends BaseManifest, Details>(
  kind: BundleKind<Manifest, Details>,
  files: Files,
  { out, key, requireCleanSource }: { out: string; key?: KeyObject; requireCleanSource?: boolean },
): { verification: Verification<Details>; files: string[] } {
  assertEmptyFolder(out);
  const publicKey = key && createPublicKey(key);
  const verification = verifyBundle(kind, folderInMemory(files), { publicKey, requireCleanSource });
  if (!verification.valid) return { verification, files: [] };
  writeFiles(out, files);
  return { verification, files: [...files.keys()] };
}
