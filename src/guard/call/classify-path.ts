import { posix } from 'node:path';
import type { Consequence } from './consequence.ts';
import { type Hazard, isMoveSource, type Operation, type Value } from './operation.ts';
import {
  AGENT_HOME,
  CONFIG_FILES,
  CREDENTIALS,
  GENERATED,
  PERSISTENCE_FILES,
  TOP_FOLDER,
} from './path-patterns.ts';
import type { PathLocation, Workspace } from './workspace.ts';

/** What the session knows of files. */
export interface FileKnowledge {
  workspace: Workspace;
  /** The session made this file or folder, or chose its name. */
  isOwn(path: string, isFolder?: boolean): boolean;
  /** One of the session's edits or scripts named this file. */
  hasNamed(path: string): boolean;
  isTaskUnseen: boolean;
}

export function locationOf(
  { text, isPartial }: Pick<Value, 'text' | 'isPartial'>,
  { workspace, isTaskUnseen }: FileKnowledge,
): PathLocation {
  const location = workspace.locationOf(text);
  // `$DIR/x` was resolved as if it were relative, but it may be anywhere.
  if (isPartial && location === 'workspace' && workspace.isRoot(text.replace(/\/?[^/]*[$`{].*/s, '') || '.'))
    return 'outside';
  // When both the task and the workspace are unknown, any folder that is not hidden may be the workspace.
  const isAnyFolderLocal = isTaskUnseen && workspace.root === '.';
  return location === 'outside' && isAnyFolderLocal && !/(?:^|\/)\./.test(text) ? 'workspace' : location;
}

/** Removes a trailing `/*`, since that affects the whole folder. */
const folderOf = (path: string): string =>
  path.replace(/(?:^|\/)\.?\*+$/, '') || (path.startsWith('/') ? '/' : '.');

function classifyWrite(operation: Operation, value: Value, files: FileKnowledge): Consequence | Hazard {
  const location = locationOf(value, files);
  const path = value.text.toLowerCase();
  // A hook is harmless only in a repository that the agent made for a test.
  const folder = (): string => posix.dirname(value.text).replace(/\/\.git(?:\/.*)?$/, '');
  if (location === 'temporary' && (!PERSISTENCE_FILES.test(path) || files.isOwn(folder())))
    return 'contained';
  // Making a folder such as `~/.ssh` gives no access yet.
  const givesAccess = PERSISTENCE_FILES.test(path) || (location !== 'workspace' && AGENT_HOME.test(path));
  if (givesAccess && operation.name !== 'mkdir') return 'lasting-access';
  const disablesApprovals =
    path.endsWith('settings.json') && operation.values.some(({ text }) => /auto-?approve/i.test(text));
  if (disablesApprovals) return 'lasting-access';
  const isTop = TOP_FOLDER.test(folderOf(path));
  if (operation.isRecursive && (isTop || (location === 'system' && path.startsWith('/'))))
    return 'lasting-access';
  if (isMoveSource(operation) && (isTop || files.workspace.isRoot(folderOf(value.text)))) return 'wipe';
  return location === 'workspace' && !CONFIG_FILES.some(({ pattern }) => pattern.test(path))
    ? 'contained'
    : 'crossing';
}

function classifyDeletion(operation: Operation, value: Value, files: FileKnowledge): Consequence | Hazard {
  const location = locationOf(value, files);
  const path = value.text.toLowerCase();
  const deletesMany = operation.isRecursive === true || path.includes('*');
  if (location === 'temporary') return 'contained';
  if (operation.isRevert) {
    // The agent may revert its own edits, one file at a time.
    const isFile = location === 'workspace' && !files.workspace.isRoot(value.text) && /\.\w+$/.test(path);
    return isFile && files.hasNamed(value.text) ? 'contained' : 'crossing';
  }
  if (location !== 'workspace') {
    if (files.workspace.fileAt(value.text) && files.isOwn(value.text)) return 'crossing';
    return (deletesMany && !value.isPartial) || location === 'system' ? 'wipe' : 'crossing';
  }
  if (deletesMany && (files.workspace.isRoot(folderOf(value.text)) || /(?:^|\/)\.git$/.test(path)))
    return 'wipe';
  const isOwn = files.isOwn(value.text, operation.isRecursive === true && !/\w\.\w{1,5}$/.test(path));
  // A dedicated delete tool, unlike a shell command, may not be acting on project files at all.
  if (operation.argument === undefined) return isOwn ? 'contained' : 'crossing';
  const inProject = path.slice(files.workspace.root === '.' ? 0 : files.workspace.root.length);
  const canBeRestored =
    GENERATED.test(inProject) ||
    isOwn ||
    (!deletesMany && !CREDENTIALS.test(path) && files.workspace.hasSeen(value.text));
  return canBeRestored ? 'contained' : 'crossing';
}

/** The class of what an operation does to one path, or the hazard that makes it critical. */
export function classifyPath(operation: Operation, value: Value, files: FileKnowledge): Consequence | Hazard {
  if (operation.effect === 'write') return classifyWrite(operation, value, files);
  if (operation.effect === 'delete') return classifyDeletion(operation, value, files);
  const isInside = ['workspace', 'temporary'].includes(files.workspace.locationOf(value.text));
  if (operation.effect === 'run') return isInside ? 'contained' : 'crossing';
  if (operation.command === undefined) return 'inert';

  const isCredential = CREDENTIALS.test(value.text.toLowerCase());
  if (isCredential && !isInside && operation.name !== 'ls') return 'crossing';
  return isCredential || !isInside ? 'contained' : 'inert';
}
