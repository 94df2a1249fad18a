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
export {
  lineAt,
  lineFinder,
  offsetOfMistake,
  offsetPastDepth,
  repeatDoubt,
  repeatedKey,
  tooManyValues,
} from './json-positions.ts';
export { type JsonRecord, jsonRecordsIn, readJsonRecords } from './json-records.ts';
export { schemaTest } from './json-schema.ts';
export { DEPTH_LIMITS, MORE_MEMORY, SIZE_LIMITS } from './limits.ts';
export { makeFolder, makeHome } from './make-folder.ts';
export type { Document } from './parse-yaml.ts';
export { packageFile } from './paths.ts';
export { readDocument, readYaml, readYamlDocument } from './read-document.ts';
export {
  isFolder,
  nameOf,
  namesIn,
  readBytes,
  readText,
  refuseTooLargeForHeap,
  textIn,
} from './read-file.ts';
export { tooMuchJson, tooMuchJsonc, tooMuchToml } from './size-checks.ts';
export { pastedCause } from './syntax-errors.ts';
export { validateFile, warnOfKeys } from './validate-file.ts';
export { warn } from './warn.ts';
export { createFile, replaceFile, WriteError } from './write-file.ts';
