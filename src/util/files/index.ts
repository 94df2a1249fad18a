export { type Environment, homeOf, readEnvFile, readEnvironment } from './environment.ts';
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
export { git, sourceOf } from './git.ts';
export { lineAt, lineFinder, repeatDoubt, repeatedKey } from './json-positions.ts';
export { type JsonRecord, jsonRecordsIn, readJsonRecords } from './json-records.ts';
export { bounded, schemaTest } from './json-schema.ts';
export { DEPTH_LIMITS, MORE_MEMORY, SIZE_LIMITS } from './limits.ts';
export { type Document, parseYaml } from './parse-yaml.ts';
export { isFolder, isInside, nameOf, namesIn, packageFile } from './paths.ts';
export { readDocument, readYaml } from './read-document.ts';
export { digestOf, readBytes, readText, refuseTooLargeForHeap, textIn, tryDecodeText } from './read-file.ts';
export { offsetPastDepth, tooManyValues, tooMuchJson, tooMuchJsonc, tooMuchToml } from './size-checks.ts';
export { offsetOfMistake, pastedCause } from './syntax-errors.ts';
export { validateFile, warnOfKeys } from './validate-file.ts';
export { warn } from './warn.ts';
export { createFile, createOnce, makeFolder, makeHome, replaceFile, WriteError } from './write-file.ts';
