export { bounded } from './bounded.ts';
export { createOnce } from './create-once.ts';
export { tryDecodeText } from './decode-text.ts';
export { readEnvFile } from './env-file.ts';
export { type Environment, homeOf, readEnvironment } from './environment.ts';
export { digestOf } from './file-digest.ts';
export {
  ENV_REFERENCE,
  flag,
  formatVersion,
  jsonObject,
  name,
  optional,
  STAMPS,
  text,
  withDefault,
  withoutSecrets,
} from './file-schemas.ts';
export { git, isInside, sourceOf } from './git.ts';
export { type JsonRecord, jsonRecordsIn, readJsonRecords } from './json-records.ts';
export { schemaTest } from './json-schema.ts';
export {
  lineAt,
  lineFinder,
  offsetOfMistake,
  offsetPastDepth,
  repeatDoubt,
  repeatedKey,
  tooManyValues,
} from './json-text.ts';
export { DEPTH_LIMITS, MORE_MEMORY, SIZE_LIMITS } from './limits.ts';
export { makeFolder, makeHome } from './make-folder.ts';
export { packageFile } from './package-file.ts';
export type { Document } from './parse-yaml.ts';
export { pastedCause } from './pasted-text.ts';
export {
  isFolder,
  nameOf,
  namesIn,
  readBytes,
  readText,
  refuseTooLargeForHeap,
  textIn,
} from './read-file.ts';
export { readDocument, readYaml, readYamlDocument } from './read-yaml.ts';
export { tooMuchJson, tooMuchJsonc, tooMuchToml } from './too-much.ts';
export { validateFile, warnOfKeys } from './validate-file.ts';
export { warn } from './warn.ts';
export { createFile, replaceFile, WriteError } from './write-file.ts';
