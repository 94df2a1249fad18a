import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

/**
 * The folder and those above it, up to the top of its repository. Outside a repository it is the folder alone, as it
 * is in a home folder whose settings are kept in git.
 */
export function foldersInProject(folder: string): string[] {
  const folders: string[] = [];
  for (
    let current = folder;
    current !== homedir() && current !== dirname(current);
    current = dirname(current)
  ) {
    folders.push(current);
    if (existsSync(join(current, '.git'))) return folders;
  }
  return [folder];
}

/** An agent that is started in one package of a repository works in the others too. */
export const workspaceAround = (folder: string): string => foldersInProject(folder).at(-1) ?? folder;
