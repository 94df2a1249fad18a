// Signs, writes and verifies evidence bundles of any kind.

export type { Claim } from './attestation.ts';
export { BundleReader, isSameJson } from './bundle-reader.ts';
export { assertEmptyFolder, type Folder, folderInMemory, folderOnDisk, writeFiles } from './folder.ts';
export { generateKey, parseKey, readKey, readOrCreateKey } from './keys.ts';
export {
  baseManifestSchema,
  CHECKSUMS,
  type Files,
  isPlainPath,
  jsonFile,
  schemaVersion,
  sha256Schema,
} from './manifest.ts';
export {
  type BundleKind,
  type Verification,
  type VerifyOptions,
  verificationProblems,
  verifyBundle,
} from './verify.ts';
export { sealBundle, writeBundle } from './write.ts';
export { unzip, zipOf } from './zip.ts';
