export { unzip, zipOf } from './zip.ts';
export { seal } from './attestation.ts';
export { type Folder, inMemory, onDisk } from './folder.ts';
export { integrityChecks } from './integrity.ts';
export { generateKey, keyIdOf, keyIn, ownKey, readKey } from './keys.ts';
export { isSame, SealedFolder } from './bundle-reader.ts';
export { runChecks, trustIn, type Verification, type VerifyOptions } from './verify.ts';
export { checkEmpty, writeFiles } from './write-folder.ts';
