import { randomUUID } from 'node:crypto';
import { existsSync, type Stats } from 'node:fs';
import { open, readFile, realpath, rename, rm, stat } from 'node:fs/promises';
import { MantletError } from '../../core/errors.ts';
import type { Jsonc } from './jsonc.ts';

type Encode = (text: string) => Buffer;

const ENCODINGS: Encode[] = ['', '\ufeff'].flatMap((mark) => [
  (text: string) => Buffer.from(mark + text),
  (text: string) => Buffer.from(mark + text, 'utf16le'),
  (text: string) => Buffer.from(mark + text, 'utf16le').swap16(),
]);

/** `text` in the encoding of the file that `document` was read from, which must not have changed since. */
export async function encodeLike(document: Jsonc, text: string): Promise<Buffer> {
  const bytes = await readFile(document.file);
  const encode = ENCODINGS.find((each) => each(document.text).equals(bytes));
  if (encode) return encode(text);
  throw new MantletError(`${document.file}: it is not in UTF-8 or UTF-16, or it changed while it was read.`, {
    hint: 'Save it as UTF-8, quit the client, and try again.',
  });
}

async function create(file: string, bytes: Buffer, mode: number, owner: Stats): Promise<void> {
  const handle = await open(file, 'wx', 0o600);
  try {
    await handle.writeFile(bytes);
    // Under sudo, a file that became root's would be closed to the client.
    if (process.getuid?.() === 0) await handle.chown(owner.uid, owner.gid);
    await handle.chmod(mode);
    await handle.sync();
  } catch (error) {
    await rm(file, { force: true });
    throw error;
  } finally {
    await handle.close();
  }
}

/** Copies a file to the first free name of FILE.mantlet-1.bak, FILE.mantlet-2.bak and so on. */
export async function backUp(file: string): Promise<string> {
  const [bytes, original] = await Promise.all([readFile(file), stat(file)]);
  for (let count = 1; ; count++) {
    const backup = `${file}.mantlet-${count}.bak`;
    try {
      await create(backup, bytes, original.mode & 0o600, original);
      return backup;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
  }
}

/** Replaces a file in one step, through any link. It takes the owner of `like`, and its mode unless one is given. */
export async function replaceFile(
  file: string,
  bytes: Buffer,
  { like, mode }: { like: string; mode?: number },
): Promise<void> {
  const target = existsSync(file) ? await realpath(file) : file;
  const model = await stat(like);
  const draft = `${target}.${randomUUID().slice(0, 8)}.tmp`;
  await create(draft, bytes, mode ?? model.mode & 0o777, model);
  try {
    await rename(draft, target);
  } finally {
    await rm(draft, { force: true });
  }
}
