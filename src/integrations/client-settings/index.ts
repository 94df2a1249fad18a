// Edits another program's settings file, with a backup and a diff.

export { appendItem, removeValue, replaceValue } from './edit-jsonc.ts';
export { backUp, backupsOf, editSettings, type SettingsEdit, type SettingsFile } from './edit-settings.ts';
export { projectFolders, repositoryRootOf, SIDECAR_SUFFIX } from './git-exclude.ts';
export { JsoncDocument, type JsoncProperty, readSettingsText } from './jsonc.ts';
export { MANTLET_PROGRAM, MantletCommand, ownLauncher } from './mantlet-command.ts';
export { type MemberText, ObjectText } from './object-text.ts';
export {
  type ClientSettings,
  listOrEmpty,
  parseLeniently,
  readClientSettings,
  readLeniently,
} from './read-settings.ts';
