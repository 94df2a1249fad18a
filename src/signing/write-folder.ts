import { readdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Files } from '../gate/bundle/bundle.ts';
import { createFile, makeFolder } from '../util/files/index.ts';
import { MantletError } from '../util/index.ts';

export function checkEmpty(folder: string): void {
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (!stats || (stats.isDirectory() && readdirSync(folder).length === 0)) return;
  throw new MantletError(`${folder} is not an empty folder, and evidence is never written over anything.`, {
    hint: 'Name a new folder.',
  });
}

/** Never replaces a file. If one cannot be written none stays, so that the folder can be named again. */
export function writeFiles(folder: string, files: Files): void {
  makeFolder(folder);
  const made: string[] = [];
  try {
    for (const [path, bytes] of files) {
      const file = join(folder, path);
      const first = makeFolder(dirname(file));
      if (first) made.push(first);
      createFile(file, bytes);
      made.push(file);
    }
  } catch (error) {
    for (const path of made) rmSync(path, { recursive: true, force: true });
    throw error;
  }
}
