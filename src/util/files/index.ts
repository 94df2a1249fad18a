// Reads and writes users' files, with limits on size and errors that name the line.

export { type Environment, readEnvFile, readEnvironment, stateFolderOf } from './environment.ts';
export {
  booleanField,
  ENV_REFERENCE,
  formatVersionSchema,
  jsonObjectSchema,
  nameField,
  optionalField,
  TIMESTAMP_FIELDS,
  textField,
  withDefault,
  withoutSecrets,
} from './file-schemas.ts';
export { readGitState, runGit } from './git.ts';
export { lineAt, lineFinder, repeatedKey, repeatedKeyWarning } from './json-positions.ts';
export { type JsonRecord, parseJsonRecords, readJsonRecords } from './json-records.ts';
export { compileJsonSchema, runWithTimeLimit } from './json-schema.ts';
export { DEPTH_LIMITS, MORE_MEMORY_HINT, SIZE_LIMITS } from './limits.ts';
export { type ParsedDocument, parseYaml } from './parse-yaml.ts';
export { findFiles, inputName, isFolder, isInside, listFolder, packageFile } from './paths.ts';
export { readDocument, readYaml } from './read-document.ts';
export { assertFitsInHeap, decodeFile, fileSha256, readBytes, readText, tryDecodeText } from './read-file.ts';
export {
  jsoncSizeProblem,
  jsonSizeProblem,
  offsetPastDepth,
  tomlSizeProblem,
  tooManyValues,
} from './size-checks.ts';
export { jsonErrorOffset, pasteArtifactHint } from './syntax-errors.ts';
export { validateFile, warnAboutKeyVariants } from './validate-file.ts';
export { warn } from './warn.ts';
export {
  createFile,
  createOnce,
  makeFolder,
  makeStateFolder,
  replaceFile,
  WriteError,
} from './write-file.ts';
