import { isAscii } from 'node:buffer';
import { createReadStream, existsSync, readFileSync, statSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { MantletError, messageOf, sha256 } from '../index.ts';
import { HEAP_BYTES, MORE_MEMORY_HINT, TOO_LARGE_FOR_HEAP } from './limits.ts';
import { inputName } from './paths.ts';

const MEGABYTE = 1_000_000;
const BYTE_ORDER_MARKS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

const READ_PROBLEMS: Record<string, [problem: string, hint: string]> = {
  ENOENT: ['no such file', 'Check the path, or give - to read standard input.'],
  EISDIR: ['this is a folder', 'Name the files in it.'],
  EACCES: ['permission denied', 'Make it readable for this user.'],
};

const tooLarge = (name: string, megabytes: number): MantletError =>
  new MantletError(`${name}: larger than ${megabytes} MB.`, { hint: 'Split it into smaller files.' });

/** A path that is written in a file may have its accents in another Unicode form than it has on the disk. */
function pathOnDisk(path: string): string {
  return [path, path.normalize('NFC'), path.normalize('NFD')].find((form) => existsSync(form)) ?? path;
}

/** The bytes of a file, or of standard input for `-`. */
export async function readBytes(path: string, megabytes: number): Promise<Buffer> {
  const [name, maxBytes] = [inputName(path), megabytes * MEGABYTE];
  try {
    const file = path === '-' ? undefined : pathOnDisk(path);
    if (file && statSync(file).size > maxBytes) throw tooLarge(name, megabytes);
    // A pipe has no size, so it is read up to the limit.
    const stream = file === undefined ? process.stdin : createReadStream(file, { highWaterMark: MEGABYTE });
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > maxBytes) throw tooLarge(name, megabytes);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (cause) {
    if (cause instanceof MantletError) throw cause;
    const [problem, hint] = READ_PROBLEMS[(cause as NodeJS.ErrnoException).code ?? ''] ?? [messageOf(cause)];
    throw new MantletError(`${name}: ${problem}.`, { hint, cause });
  }
}

function gunzipIfCompressed(name: string, bytes: Buffer, megabytes: number): Buffer {
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;
  try {
    return gunzipSync(bytes, { maxOutputLength: megabytes * MEGABYTE });
  } catch (cause) {
    if (cause instanceof RangeError) throw tooLarge(name, megabytes);
    const hint = 'Copy the file again.';
    throw new MantletError(`${name}: damaged gzip data (${messageOf(cause)}).`, { hint, cause });
  }
}

/** Node cannot recover from a full heap. One character outside Latin-1 makes every character take two bytes. */
export function assertFitsInHeap(name: string, bytes: Buffer): void {
  if (bytes.length * (isAscii(bytes) ? 1 : 2) > HEAP_BYTES * 0.6)
    throw new MantletError(`${name}: ${TOO_LARGE_FOR_HEAP}.`, { hint: MORE_MEMORY_HINT });
}

/** Decodes UTF-8, or UTF-16 with a byte-order mark. Undefined for anything else. */
export function tryDecodeText(bytes: Buffer): string | undefined {
  try {
    const encoding = BYTE_ORDER_MARKS[bytes.toString('hex', 0, 2)] ?? 'utf-8';
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    // UTF-16 with no mark, and UTF-32, decode without an error, but to letters with NULs between them.
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

/** The text in a file's bytes, which may be gzipped. */
export function decodeFile(name: string, bytes: Buffer, megabytes: number): string {
  const content = gunzipIfCompressed(name, bytes, megabytes);
  assertFitsInHeap(name, content);
  const text = tryDecodeText(content);
  if (text !== undefined) return text;
  throw new MantletError(`${name}: not valid UTF-8 text.`, { hint: 'Save the file as UTF-8.' });
}

/** The text of a file, or of standard input for `-`. */
export async function readText(path: string, { megabytes }: { megabytes: number }): Promise<string> {
  return decodeFile(inputName(path), await readBytes(path, megabytes), megabytes);
}

/** The SHA-256 of a file. */
export function fileSha256(file: string): string {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new MantletError(`${file}: no such file.`, { hint: 'Check its path.' });
  return sha256(readFileSync(file));
}
