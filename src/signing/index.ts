export type { Claim } from './attestation.ts';
export { BundleReader, isSameJson } from './bundle-reader.ts';
export { assertEmptyFolder, type Folder, folderInMemory, folderOnDisk, writeFiles } from './folder.ts';
export { generateKey, keyIdOf, parseKey, readKey, readOrCreateKey } from './keys.ts';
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
  artifactsOf,
  checkEmpty,
  formatId,
  inMemory,
  integrityChecks,
  isSame,
  listingSchema,
  onDisk,
  ownKey,
  runChecks,
  SealedFolder,
  seal,
  trustIn,
} from './old-names.ts';
export {
  type BundleKind,
  type Verification,
  type VerifyOptions,
  verificationProblems,
  verifyBundle,
} from './verify.ts';
export { sealBundle, writeBundle } from './write.ts';
export { unzip, zipOf } from './zip.ts';
