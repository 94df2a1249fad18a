import { lstatSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { createFile } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import type { Jsonc } from './jsonc.ts';

type Encode = (text: string) => Buffer;

const ENCODINGS: Encode[] = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\ufeff${text}`),
  (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
];

/** `text` in the encoding of the file that `document` was read from, which must not have changed since. */
export async function encodeLike(document: Jsonc, text: string): Promise<Buffer> {
  const bytes = await readFile(document.file);
  const encode = ENCODINGS.find((each) => each(document.text).equals(bytes));
  if (encode) return encode(text);
  throw new MantletError(`${document.file}: it is not in UTF-8 or UTF-16, or it changed while it was read.`, {
    hint: 'Save it as UTF-8, quit the client, and try again.',
  });
}

/** Copies a file to the first free name of FILE.mantlet-1.bak, FILE.mantlet-2.bak and so on. */
export async function backUp(file: string): Promise<string> {
  const [bytes, original] = await Promise.all([readFile(file), stat(file)]);
  for (let count = 1; ; count++) {
    const backup = `${file}.mantlet-${count}.bak`;
    if (lstatSync(backup, { throwIfNoEntry: false })) continue;
    createFile(backup, bytes, original.mode & 0o600, original);
    return backup;
  }
}
