import { type UnzipFileInfo, unzipSync, zipSync } from 'fflate';
import { MantletError, messageOf } from '../util/index.ts';
import type { Files } from './manifest.ts';

const MAX_BYTES = 500_000_000;
const MAX_FILES = 10_000;

/** A ZIP file that unpacks to one folder. */
export function zipOf(folder: string, files: Files): Uint8Array<ArrayBuffer> {
  const entries = [...files].map(([path, bytes]) => [`${folder}/${path}`, bytes]);
  return zipSync(Object.fromEntries(entries)) as Uint8Array<ArrayBuffer>;
}

/** Unpacks in memory. If all the files are in one top-level folder, that folder is the bundle. */
export function unzip(archive: Uint8Array): Files {
  const names = new Set<string>();
  let bytes = 0;
  function filter({ name, size, originalSize }: UnzipFileInfo): boolean {
    bytes += Math.max(size, originalSize);
    // ZIP tools differ in which of two entries with one name they unpack.
    if (names.has(name)) throw new Error(`it has ${name} twice`);
    if (names.add(name).size > MAX_FILES || bytes > MAX_BYTES)
      throw new Error('it has over 10,000 files or 500 MB');
    return !name.endsWith('/');
  }
  try {
    const entries = Object.entries(unzipSync(archive, { filter }));
    const [top = ''] = /^[^/]+\//.exec(entries[0]?.[0] ?? '') ?? [];
    const start = entries.every(([path]) => path.startsWith(top)) ? top.length : 0;
    return new Map(entries.map(([path, content]) => [path.slice(start), Buffer.from(content)]));
  } catch (cause) {
    throw new MantletError(`The archive cannot be read: ${messageOf(cause)}.`, {
      hint: "Give a ZIP file of a bundle's folder.",
      cause,
    });
  }
}
