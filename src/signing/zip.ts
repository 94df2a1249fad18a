import { type UnzipFileInfo, unzipSync, zipSync } from 'fflate';
import type { Files } from '../gate/bundle/bundle.ts';
import { MantletError, messageOf } from '../util/index.ts';

const MOST_BYTES = 500_000_000;
const MOST_FILES = 10_000;

/** A ZIP file that unpacks to one folder. */
export function zipOf(folder: string, files: Files): Uint8Array<ArrayBuffer> {
  return zipSync(
    Object.fromEntries([...files].map(([path, bytes]) => [`${folder}/${path}`, bytes])),
  ) as Uint8Array<ArrayBuffer>;
}

/** Nothing is written to disk. A folder that holds everything is taken as the bundle's own. */
export function unzip(archive: Uint8Array): Files {
  const names = new Set<string>();
  let bytes = 0;
  function filter({ name, size, originalSize }: UnzipFileInfo): boolean {
    bytes += Math.max(size, originalSize);
    // Programs differ in which of the two they unpack.
    if (names.has(name)) throw new Error(`it has ${name} twice`);
    if (names.add(name).size > MOST_FILES || bytes > MOST_BYTES)
      throw new Error('it has over 10,000 files or 500 MB');
    return !name.endsWith('/');
  }
  try {
    const entries = Object.entries(unzipSync(archive, { filter }));
    const [top = ''] = /^[^/]+\//.exec(entries[0]?.[0] ?? '') ?? [];
    const from = entries.every(([path]) => path.startsWith(top)) ? top.length : 0;
    return new Map(entries.map(([path, content]) => [path.slice(from), Buffer.from(content)]));
  } catch (cause) {
    throw new MantletError(`The archive cannot be read: ${messageOf(cause)}.`, {
      hint: "Give a ZIP file of a bundle's folder.",
      cause,
    });
  }
}
