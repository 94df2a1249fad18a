import { lstatSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createFile, makeFolder } from '../util/files/index.ts';
import { MantletError } from '../util/index.ts';
import type { Files } from './manifest.ts';

/** The contents of a bundle's folder. Files are read on demand, and links are never followed. */
export interface Folder {
  /** The kind of each entry, by path. A folder is listed only if it is empty. */
  entries: Map<string, 'file' | 'link' | 'empty folder' | 'special file'>;
  read(path: string): Buffer;
}

const MAX_ENTRIES = 10_000;
const MAX_FILE_BYTES = 500_000_000;

export function folderInMemory(files: Files): Folder {
  return {
    entries: new Map([...files.keys()].map((path) => [path, 'file'])),
    read: (path) => files.get(path) ?? Buffer.alloc(0),
  };
}

export function folderOnDisk(root: string): Folder {
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory())
    throw new MantletError(`${root}: no such folder.`, {
      hint: 'Name the folder that "mantlet evidence export" wrote.',
    });
  const entries: Folder['entries'] = new Map();
  function list(folder: string): void {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      if (entries.size > MAX_ENTRIES) return;
      const path = folder + entry.name;
      const countBefore = entries.size;
      if (!entry.isDirectory())
        entries.set(path, entry.isSymbolicLink() ? 'link' : entry.isFile() ? 'file' : 'special file');
      else if (path.length < 1000 && lstatSync(join(root, path), { throwIfNoEntry: false })) list(`${path}/`);
      if (entries.size === countBefore) entries.set(path, 'empty folder');
    }
  }
  list('');
  return {
    entries,
    read(path) {
      if (lstatSync(join(root, path)).size > MAX_FILE_BYTES) throw new Error(`${path} is over 500 MB`);
      return readFileSync(join(root, path));
    },
  };
}

export function assertEmptyFolder(folder: string): void {
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (!stats || (stats.isDirectory() && readdirSync(folder).length === 0)) return;
  throw new MantletError(`${folder} is not an empty folder, and evidence never overwrites files.`, {
    hint: 'Name a new folder.',
  });
}

/** Never replaces a file. On failure it removes what it wrote, so that the same folder can be used for a retry. */
export function writeFiles(folder: string, files: Files): void {
  makeFolder(folder);
  const created: string[] = [];
  try {
    for (const [path, bytes] of files) {
      const file = join(folder, path);
      const newFolder = makeFolder(dirname(file));
      if (newFolder) created.push(newFolder);
      createFile(file, bytes);
      created.push(file);
    }
  } catch (error) {
    for (const path of created) rmSync(path, { recursive: true, force: true });
    throw error;
  }
}
