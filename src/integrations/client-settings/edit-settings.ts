import { existsSync, lstatSync } from 'node:fs';
import { readFile, rm, stat } from 'node:fs/promises';
import { createFile, replaceFile, WriteError } from '../../util/files/index.ts';
import { MantletError, messageOf } from '../../util/index.ts';
import { excludeFromGit } from './git-exclude.ts';
import { JsoncDocument } from './jsonc.ts';
import { type DiffMasking, maskedDiff } from './masked-diff.ts';

export interface SettingsEdit {
  /** The new text of the settings file. */
  text: string;
  /** A file of Mantlet's own that changes together with the settings. A `text` of null removes it. */
  sidecar?: { file: string; text: string | null };
  masking: DiffMasking;
  dryRun: boolean;
}

const ENCODERS = [
  (text: string) => Buffer.from(text),
  (text: string) => Buffer.from(`\ufeff${text}`),
  (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
];

/** Encodes `text` as the document's file is encoded. It is an error if the file has changed since it was read. */
async function encodeLike(document: JsoncDocument, text: string): Promise<Buffer> {
  const bytes = await readFile(document.file);
  const encode = ENCODERS.find((encoder) => encoder(document.text).equals(bytes));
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

/** The sidecar is written first and removed last, so after a crash each entry is in at least one of the files. */
async function write(document: JsoncDocument, { text, sidecar }: SettingsEdit): Promise<string> {
  const { file } = document;
  const owner = await stat(file);
  await excludeFromGit(file);
  const backup = await backUp(file);
  let restoreSidecar: (() => Promise<void>) | undefined;
  try {
    if (sidecar?.text) {
      const earlier = existsSync(sidecar.file) && (await readFile(sidecar.file));
      await replaceFile(sidecar.file, [sidecar.text], { mode: 0o600, owner });
      restoreSidecar = () => (earlier ? replaceFile(sidecar.file, [earlier], { owner }) : rm(sidecar.file));
    }
    // Encoding comes last, so that a change by a running client is noticed and not overwritten.
    await replaceFile(file, [await encodeLike(document, text)], { owner });
  } catch (error) {
    await rm(backup);
    await restoreSidecar?.();
    throw error;
  }
  if (sidecar?.text === null) await rm(sidecar.file);
  return backup;
}

/** Replaces a client's settings file, with a backup, and returns the diff. On failure the files stay as they were. */
export async function editSettings(document: JsoncDocument, edit: SettingsEdit) {
  const { file } = document;
  const { text, sidecar, masking, dryRun } = edit;
  if (text === document.text) return { changed: false, diff: '' };
  const result = { changed: true, diff: await maskedDiff(document, text, masking) };
  // Invalid output, or an encoding that cannot be kept, must be found before anything is written.
  new JsoncDocument(file, text);
  if (sidecar?.text) new JsoncDocument(sidecar.file, sidecar.text);
  await encodeLike(document, text);
  if (dryRun) return result;
  try {
    return { ...result, backup: await write(document, edit) };
  } catch (error) {
    const cause = error instanceof WriteError ? error.cause : error;
    if (cause instanceof MantletError) throw cause;
    const hint = 'Quit the client, and check that you may write to this file and its folder.';
    throw new MantletError(`${file}: could not be changed (${messageOf(cause)}).`, { hint, cause });
  }
}
