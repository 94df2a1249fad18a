import { lstatSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Files } from '../gate/bundle/bundle.ts';
import { MantletError } from '../util/index.ts';

/** What a bundle's folder holds. Nothing is read until it is asked for, and no link is followed. */
export interface Folder {
  /** By path. A folder is listed only if it is empty. */
  entries: Map<string, 'file' | 'link' | 'empty folder' | 'special file'>;
  read(path: string): Buffer;
}

const MOST_ENTRIES = 10_000;
const LARGEST_FILE = 500_000_000;

export function inMemory(files: Files): Folder {
  return {
    entries: new Map([...files.keys()].map((path) => [path, 'file'])),
    read: (path) => files.get(path) ?? Buffer.alloc(0),
  };
}

export function onDisk(root: string): Folder {
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory())
    throw new MantletError(`${root}: no such folder.`, {
      hint: 'Name the folder that "mantlet evidence export" wrote.',
    });
  const entries: Folder['entries'] = new Map();
  function list(folder: string): void {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      if (entries.size > MOST_ENTRIES) return;
      const path = folder + entry.name;
      const before = entries.size;
      if (!entry.isDirectory())
        entries.set(path, entry.isSymbolicLink() ? 'link' : entry.isFile() ? 'file' : 'special file');
      else if (path.length < 1000 && lstatSync(join(root, path), { throwIfNoEntry: false })) list(`${path}/`);
      if (entries.size === before) entries.set(path, 'empty folder');
    }
  }
  list('');
  return {
    entries,
    read(path) {
      if (lstatSync(join(root, path)).size > LARGEST_FILE) throw new Error(`${path} is over 500 MB`);
      return readFileSync(join(root, path));
    },
  };
}
