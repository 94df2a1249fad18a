import { accessSync, constants, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { loadPolicy } from '../../../config/index.ts';
import { resolvePolicy } from '../../../guard/index.ts';
import { readBytes, replaceFile, SIZE_LIMITS, tryDecodeText } from '../../../util/files/index.ts';
import { MantletError } from '../../../util/index.ts';
import { keyOfEntry, type LearnedEntry } from './choose-entries.ts';
import { insertExceptions } from './insert-exceptions.ts';

const BYTE_ORDER_MARK = '\ufeff';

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

/** Adds entries to a policy file, wholly or not at all. Returns those that it did not have yet. */
export async function addExceptions(file: string, entries: LearnedEntry[]): Promise<LearnedEntry[]> {
  const { before, after, added } = await policyWithExceptions(file, entries);
  if (added.length === 0) return added;
  assertWritable(file);
  // This looks for another edit as late as it can: once the new content is written, and before it replaces the file.
  function* content(): Generator<Buffer> {
    yield after;
    if (!readFileSync(file).equals(before))
      throw new MantletError(`${file} changed while it was being edited.`, { hint: 'Try again.' });
  }
  await replaceFile(file, content(), { owner: statSync(file) });
  return added;
}
