// Edits another program's settings file, with a backup and a diff.

export { backUp, editSettings, type SettingsEdit } from './edit-settings.ts';
export { repositoryRootOf, SIDECAR_SUFFIX } from './git-exclude.ts';
export { JsoncDocument, type JsoncProperty, readSettingsText } from './jsonc.ts';
export { type MemberText, ObjectText } from './object-text.ts';
export {
  type ClientSettings,
  listOrEmpty,
  parseLeniently,
  readClientSettings,
  readLeniently,
} from './read-settings.ts';
