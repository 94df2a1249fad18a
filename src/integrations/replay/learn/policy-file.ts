import { accessSync, constants, mkdirSync, readFileSync, realpathSync, rmdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadPolicy } from '../../../config/index.ts';
import { resolvePolicy } from '../../../guard/index.ts';
import { readBytes, replaceFile, SIZE_LIMITS, tryDecodeText } from '../../../util/files/index.ts';
import { MantletError } from '../../../util/index.ts';
import { keyOfEntry, type LearnedEntry } from './choose-entries.ts';
import { insertExceptions } from './insert-exceptions.ts';

const BYTE_ORDER_MARK = '\ufeff';
const LOCK_WAIT_MS = 10_000;

/** Encodes a text as the file was encoded. */
function encodeLike(bytes: Buffer, text: string): Buffer {
  const start = bytes.toString('hex', 0, 3);
  const utf16 = Buffer.from(BYTE_ORDER_MARK + text, 'utf16le');
  if (start.startsWith('fffe')) return utf16;
  if (start.startsWith('feff')) return utf16.swap16();
  return Buffer.from(start === 'efbbbf' ? BYTE_ORDER_MARK + text : text);
}

/** Why entries cannot be written to a policy file, if they cannot. The file is replaced, so its folder counts too. */
export function whyReadOnly(file: string): string | undefined {
  try {
    // Root may write to any file, but one that nobody has permission to write is meant to stay as it is.
    if ((statSync(file).mode & 0o222) === 0) return `${file} is read-only.`;
    for (const path of [file, dirname(realpathSync(file))]) accessSync(path, constants.W_OK);
    return undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOENT'
      ? `${file} does not exist.`
      : `${file} or its folder is read-only.`;
  }
}

export function assertWritable(file: string): void {
  const problem = whyReadOnly(file);
  if (problem) throw new MantletError(problem, { hint: 'Make it writable, or add the entries by hand.' });
}

/** The file's bytes as they are, and as they would be with those of the entries that it lacks. */
export async function policyWithExceptions(file: string, entries: LearnedEntry[]) {
  const { megabytes } = SIZE_LIMITS.yaml;
  const before = await readBytes(file, megabytes);
  const present = new Set(resolvePolicy(await loadPolicy(file)).exceptions.map(keyOfEntry));
  const added = entries.filter((entry) => !present.has(keyOfEntry(entry)));
  resolvePolicy({ exceptions: added });
  const written = tryDecodeText(before);
  if (written === undefined)
    throw new MantletError(`${file}: this is not a plain text file.`, {
      hint: 'Save it as UTF-8, with no compression.',
    });
  const text = insertExceptions(file, written, added);
  const after = encodeLike(before, text);
  if (after.length > megabytes * 1e6)
    throw new MantletError(`${file} would be larger than ${megabytes} MB.`, {
      hint: 'Accept fewer entries.',
    });
  return { before, after, text, added };
}

/** Makes other processes wait, such as replicas that share the file. It is held only for the moment of a write. */
async function withLock<Result>(file: string, work: () => Promise<Result>): Promise<Result> {
  const lock = `${realpathSync(file)}.lock`;
  for (const deadline = Date.now() + LOCK_WAIT_MS; !tryToLock(lock); await sleep(25))
    if (Date.now() > deadline)
      throw new MantletError(`${file} is being edited by another process.`, {
        hint: `Try again. If none is running, remove ${lock}.`,
      });
  try {
    return await work();
  } finally {
    rmdirSync(lock);
  }
}

function tryToLock(lock: string): boolean {
  try {
    mkdirSync(lock);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}

/** Adds entries to a policy file, wholly or not at all. Returns those that it did not have yet. */
export async function addExceptions(file: string, entries: LearnedEntry[]): Promise<LearnedEntry[]> {
  if (entries.length === 0) return [];
  assertWritable(file);
  return withLock(file, async () => {
    const { before, after, added } = await policyWithExceptions(file, entries);
    // A person's editor does not take the lock.
    function check(): void {
      if (!readFileSync(file).equals(before))
        throw new MantletError(`${file} changed while it was being edited.`, { hint: 'Try again.' });
    }
    if (added.length > 0) await replaceFile(file, [after], { owner: statSync(file), check });
    return added;
  });
}
