import { existsSync, lstatSync, readdirSync, statSync } from 'node:fs';
import { mkdir, readFile, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { createFile, replaceFile, WriteError } from '../../util/files/index.ts';
import { MantletError, messageOf } from '../../util/index.ts';
import { excludeFromGit } from './git-exclude.ts';
import { JsoncDocument } from './jsonc.ts';
import { type DiffMasking, type DiffStyle, maskedDiff, maskJsonc } from './masked-diff.ts';

/** A settings file as it was read. `text` is undefined if there is no such file. */
export interface SettingsFile {
  file: string;
  text: string | undefined;
}

export interface SettingsEdit {
  /** The new text of the settings file. Undefined removes the file. */
  text: string | undefined;
  /** Set if the text holds a secret, so that the file is closed to other users. */
  isPrivate?: boolean;
  /** Set if the edit only takes out what Mantlet wrote. */
  skipsBackup?: boolean;
  /** A file of Mantlet's own that changes together with the settings. A `text` of null removes it. */
  sidecar?: { file: string; text: string | null };

  dryRun: boolean;
}

const ENCODERS = [
  (text: string) => Buffer.from(text),
  (text: string) => Buffer.from(`\ufeff${text}`),
  (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
];

/** Encodes `text` as the document's file is encoded. It is an error if the file has changed since it was read. */
async function encodeLike(document: SettingsFile, text = ''): Promise<Buffer> {
  const bytes = existsSync(document.file) ? await readFile(document.file) : Buffer.alloc(0);
  const encode = ENCODERS.find((encoder) => encoder(document.text ?? '').equals(bytes));
  if (encode) return encode(text);
  throw new MantletError(`${document.file}: it is not in UTF-8 or UTF-16, or it changed while it was read.`, {
    hint: 'Save it as UTF-8, quit the client, and try again.',
  });
}

const backupName = (file: string, count: number): string => `${file}.mantlet-${count}.bak`;

/** The backups of a file, the newest first. */
export function backupsOf(file: string): string[] {
  return readdirSync(dirname(file))
    .map((name) => join(dirname(file), name))
    .filter((path) => path === backupName(file, Number(/(\d+)\.bak$/.exec(path)?.[1])) && existsSync(path))
    .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
}

/** Copies a file to the first free name of FILE.mantlet-1.bak, FILE.mantlet-2.bak and so on. */
export async function backUp(file: string): Promise<string> {
  const [bytes, original] = await Promise.all([readFile(file), stat(file)]);
  for (let count = 1; ; count++) {
    const backup = backupName(file, count);
    if (lstatSync(backup, { throwIfNoEntry: false })) continue;
    createFile(backup, bytes, original.mode & 0o600, original);
    return backup;
  }
}

/** The sidecar is written first and removed last, so after a crash each entry is in at least one of the files. */
async function write(document: SettingsFile, edit: SettingsEdit): Promise<string | undefined> {
  const { file } = document;
  const { text, sidecar, isPrivate, skipsBackup } = edit;
  const isNew = document.text === undefined;
  if (isNew) await mkdir(dirname(file), { recursive: true });
  const owner = await stat(isNew ? dirname(file) : file);
  const needsBackup = !isNew && !skipsBackup;
  if (needsBackup) await excludeFromGit(file);
  const backup = needsBackup ? await backUp(file) : undefined;
  let restoreSidecar: (() => Promise<void>) | undefined;
  try {
    if (sidecar?.text) {
      const earlier = existsSync(sidecar.file) && (await readFile(sidecar.file));
      await replaceFile(sidecar.file, [sidecar.text], { mode: 0o600, owner });
      restoreSidecar = () => (earlier ? replaceFile(sidecar.file, [earlier], { owner }) : rm(sidecar.file));
    }
    // Encoding comes last, so that a change by a running client is noticed and not overwritten.
    const bytes = await encodeLike(document, text);
    if (text === undefined) await rm(file);
    else await replaceFile(file, [bytes], { owner, mode: isPrivate ? 0o600 : undefined });
  } catch (error) {
    if (backup) await rm(backup);
    await restoreSidecar?.();
    throw error;
  }
  if (sidecar?.text === null) await rm(sidecar.file);
  return backup;
}

export interface EditResult {
  changed: boolean;
  diff: string;
  backup?: string;
}

/** Replaces a client's file, with a backup, and returns the diff. On failure the files stay as they were. */
export async function editFile(
  document: SettingsFile,
  edit: SettingsEdit,
  style: DiffStyle,
): Promise<EditResult> {
  const { file } = document;
  const { text, dryRun } = edit;
  if (text === document.text) return { changed: false, diff: '' };
  const result = { changed: true, diff: await maskedDiff(file, [document.text ?? '', text ?? ''], style) };
  // An encoding that cannot be kept must be found before anything is written.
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

/** Like `editFile`, for JSON. Invalid output is an error, and is never written. */
export function editSettings(
  document: SettingsFile,
  edit: SettingsEdit,
  masking: DiffMasking,
): Promise<EditResult> {
  const { text, sidecar } = edit;
  if (text?.trim()) new JsoncDocument(document.file, text);
  if (sidecar?.text) new JsoncDocument(sidecar.file, sidecar.text);
  return editFile(document, edit, { mask: (shown) => maskJsonc(shown, masking), context: masking.context });
}
