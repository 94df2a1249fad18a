import { isAscii } from 'node:buffer';
import { createReadStream, existsSync, readdirSync, statSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { MantletError, messageOf } from '../index.ts';
import { decodeText } from './decode-text.ts';
import { type FileLimit, HEAP_BYTES, MORE_MEMORY } from './limits.ts';

const MEGABYTE = 1_000_000;

export function nameOf(path: string): string {
  return path === '-' ? 'stdin' : path;
}

export const isFolder = (path: string): boolean =>
  statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;

/** None for a folder that cannot be listed. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

function tooLarge(path: string, megabytes: number): MantletError {
  return new MantletError(`${nameOf(path)}: larger than ${megabytes} MB.`, {
    hint: 'Split it into smaller files.',
  });
}

const READ_PROBLEMS: Record<string, [problem: string, hint: string]> = {
  ENOENT: ['no such file', 'Check the path, or give - to read standard input.'],
  EISDIR: ['this is a folder', 'Name the files in it.'],
  EACCES: ['permission denied', 'Make it readable for this user.'],
};

/** A name that is written in one file may have its accents in another form than it has on the disk. */
function onDisk(path: string): string {
  return [path, path.normalize('NFC'), path.normalize('NFD')].find((each) => existsSync(each)) ?? path;
}

export async function readBytes(path: string, megabytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const file = path === '-' ? undefined : onDisk(path);
    // A pipe has no size, and is read up to the limit.
    if (file !== undefined && statSync(file).size > megabytes * MEGABYTE) throw tooLarge(path, megabytes);
    for await (const chunk of file === undefined
      ? process.stdin
      : createReadStream(file, { highWaterMark: MEGABYTE })) {
      size += chunk.length;
      if (size > megabytes * MEGABYTE) break;
      chunks.push(chunk);
    }
  } catch (cause) {
    if (cause instanceof MantletError) throw cause;
    const [problem, hint] = READ_PROBLEMS[(cause as NodeJS.ErrnoException).code ?? ''] ?? [messageOf(cause)];
    throw new MantletError(`${nameOf(path)}: ${problem}.`, { hint, cause });
  }
  if (size > megabytes * MEGABYTE) throw tooLarge(path, megabytes);
  return Buffer.concat(chunks);
}

function unzip(path: string, bytes: Buffer, megabytes: number): Buffer {
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;
  try {
    return gunzipSync(bytes, { maxOutputLength: megabytes * MEGABYTE });
  } catch (cause) {
    if (cause instanceof RangeError) throw tooLarge(path, megabytes);
    throw new MantletError(`${nameOf(path)}: damaged gzip data (${messageOf(cause)}).`, {
      hint: 'Copy the file again.',
      cause,
    });
  }
}

/** Node cannot recover from a full heap. One character outside Latin-1 makes every character take two bytes. */
export function refuseTooLargeForHeap(name: string, bytes: Buffer): void {
  if (bytes.length * (isAscii(bytes) ? 1 : 2) <= HEAP_BYTES * 0.6) return;
  throw new MantletError(`${name}: too large for the memory that Node may use.`, { hint: MORE_MEMORY });
}

/** A file's content, gzipped or not. */
export function textIn(name: string, bytes: Buffer, megabytes: number): string {
  const content = unzip(name, bytes, megabytes);
  refuseTooLargeForHeap(nameOf(name), content);
  return decodeText(nameOf(name), content);
}

/** The text of a file, or of standard input for `-`. */
export async function readText(path: string, { megabytes }: FileLimit): Promise<string> {
  return textIn(path, await readBytes(path, megabytes), megabytes);
}
