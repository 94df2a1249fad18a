export { unzip, zipOf } from './archive.ts';
export { seal } from './attestation.ts';
export { type Folder, inMemory, onDisk } from './folder.ts';
export { integrityChecks } from './integrity.ts';
export { generateKey, keyIdOf, keyIn, ownKey, readKey } from './keys.ts';
export { isSame, SealedFolder } from './sealed-folder.ts';
export { runChecks, trustIn, type Verification, type VerifyOptions } from './verification.ts';
export { checkEmpty, writeFiles } from './write-folder.ts';
