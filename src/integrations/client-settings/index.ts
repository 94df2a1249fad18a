// Edits another program's settings file, with a backup and a diff.

export { backUp, editSettings, type SettingsEdit } from './edit-settings.ts';
export { repositoryRootOf, SIDECAR_SUFFIX } from './git-exclude.ts';
export {
  fileAndLine,
  findJsoncNode,
  type JsoncDocument,
  type JsoncProperty,
  jsoncProperties,
  parseJsonc,
  readSettingsText,
  rejectDuplicateKeys,
} from './jsonc.ts';
export { type MemberText, ObjectText } from './object-text.ts';
export {
  type ClientSettings,
  listOrEmpty,
  parseLeniently,
  readClientSettings,
  readLeniently,
} from './read-settings.ts';
