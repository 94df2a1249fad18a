import { readdirSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, isAbsolute, join, relative } from 'node:path';

/** The path of a file that ships with Mantlet, whether this code runs from `src` or from `dist`. */
export function packageFile(...path: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve('mantlet/package.json')), ...path);
}

/** What messages call an input. */
export const inputName = (path: string): string => (path === '-' ? 'stdin' : path);

export const isFolder = (path: string): boolean =>
  statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;

export function isInside(folder: string, path: string): boolean {
  const relativePath = relative(folder, path);
  return !/^\.\.(?:[/\\]|$)/.test(relativePath) && !isAbsolute(relativePath);
}

/** The names in a folder, or none if it cannot be listed. */
export function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** The files beneath a folder whose names match, in order. A link to a folder is not followed, since it may loop. */
export function findFiles(folder: string, name: RegExp, onError?: (error: unknown) => void): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((entry) => {
        const path = join(folder, entry.name);
        if (entry.isDirectory()) return findFiles(path, name, onError);
        return (entry.isFile() || entry.isSymbolicLink()) && name.test(entry.name) ? path : [];
      });
  } catch (error) {
    onError?.(error);
    return [];
  }
}
