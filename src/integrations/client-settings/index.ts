// Edits another program's settings file, with a backup and a diff.

export { claudeCodeFolders, readClaudeCodeLayers } from './claude-code-settings.ts';
export { appendItem, removeValue, replaceValue } from './edit-jsonc.ts';
export {
  backUp,
  backupsOf,
  type EditResult,
  editFile,
  editSettings,
  type SettingsEdit,
  type SettingsFile,
} from './edit-settings.ts';
export { projectFolders, repositoryRootOf, SIDECAR_SUFFIX } from './git-exclude.ts';
export { JsoncDocument, type JsoncProperty, readSettingsText } from './jsonc.ts';
export { MANTLET_PROGRAM, MantletCommand, ownLauncher } from './mantlet-command.ts';
export { type MemberText, ObjectText } from './object-text.ts';
export { byPlatform } from './platform.ts';
export { readOthersDatabase } from './read-database.ts';
export {
  type ClientSettings,
  isFile,
  listOrEmpty,
  parseLeniently,
  readAllSettings,
  readClientSettings,
  readLeniently,
} from './read-settings.ts';
