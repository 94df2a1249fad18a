import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { open, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { explainDiskFull, MantletError, messageOf } from '../index.ts';

type Content = string | Uint8Array;
type Chunks = Iterable<Content> | AsyncIterable<Content>;

/** The owner for a file that root writes. Under sudo, the user could not open a file that became root's. */
type Owner = { uid: number; gid: number };

/** A file cannot be written at its path, for a reason other than a full disk. Its `cause` is the system's error. */
export class WriteError extends MantletError {}

function toWriteError(path: string, cause: unknown): MantletError {
  if (cause instanceof MantletError) return cause;
  const message = `Cannot write ${path}: ${messageOf(cause)}.`;
  return explainDiskFull(cause, path) ?? new WriteError(message, { hint: 'Choose another path.', cause });
}

function setOwner(descriptor: number, owner: Owner | undefined): void {
  if (owner && process.getuid?.() === 0) fs.fchownSync(descriptor, owner.uid, owner.gid);
}

/** Writes a new file. It never replaces one, and never leaves a partly written one behind. */
export function createFile(file: string, content: Content, mode?: number, owner?: Owner): void {
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(file, 'wx', mode);
    setOwner(descriptor, owner);
    fs.writeFileSync(descriptor, content);
    fs.fsyncSync(descriptor);
  } catch (cause) {
    if (descriptor !== undefined) fs.rmSync(file);
    throw toWriteError(file, cause);
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

/** Creates a private file unless it exists. Linking is atomic, so concurrent commands all get the same file. */
export function createOnce(file: string, content: string | ((draft: string) => void)): void {
  if (fs.existsSync(file)) return;
  const draft = `${file}.${process.pid}`;
  try {
    // A state folder holds what agents have read, and whoever can write to it can approve their calls.
    fs.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(draft, typeof content === 'string' ? content : '', { mode: 0o600 });
    if (typeof content !== 'string') content(draft);
    fs.linkSync(draft, file);
  } catch (error) {
    if (!fs.existsSync(file)) throw error;
  } finally {
    if (fs.existsSync(draft)) fs.rmSync(draft);
  }
}

interface ReplaceOptions {
  mode?: number;
  owner?: Owner;
  /** Runs at the last moment before the file is replaced. If it throws, the file stays. */
  check?(): void;
}

async function writeThenRename(
  file: string,
  chunks: Chunks,
  { mode, owner, check }: ReplaceOptions,
): Promise<void> {
  const draft = `${file}.${randomBytes(4).toString('hex')}.draft`;
  const handle = await open(draft, 'wx', mode);
  try {
    await writeFile(handle, chunks);
    setOwner(handle.fd, owner);
    // The umask may have narrowed the mode. Some file systems refuse any chmod, so it is called only when needed.
    if (mode !== undefined && ((await handle.stat()).mode & 0o777) !== mode) await handle.chmod(mode);
    await handle.sync();
    await handle.close();
    check?.();
    fs.renameSync(draft, file);
  } finally {
    await handle.close();
    fs.rmSync(draft, { force: true });
  }
}

/**
 * Writes a file atomically: the old content stays until the new content is complete. The mode stays too, unless another
 * is given. A symbolic link is followed, and a device or a pipe is written to directly.
 */
export async function replaceFile(file: string, chunks: Chunks, options: ReplaceOptions = {}): Promise<void> {
  try {
    const old = fs.statSync(file, { throwIfNoEntry: false });
    if (!old) await writeThenRename(file, chunks, options);
    else if (!old.isFile()) await writeFile(file, chunks);
    else
      await writeThenRename(fs.realpathSync(file), chunks, {
        ...options,
        mode: options.mode ?? old.mode & 0o777,
      });
  } catch (cause) {
    throw toWriteError(file, cause);
  }
}

/** Makes sure that a writable folder exists, and returns the topmost folder that it had to create. */
export function makeFolder(folder: string, { hint = 'Name another folder.', mode = 0o777 } = {}) {
  try {
    const firstCreated = fs.mkdirSync(folder, { recursive: true, mode });
    fs.accessSync(folder, fs.constants.W_OK);
    return firstCreated;
  } catch (cause) {
    const message = `Cannot write to ${folder}: ${messageOf(cause)}.`;
    throw explainDiskFull(cause, folder) ?? new MantletError(message, { hint, cause });
  }
}

/** Creates the state folder. It holds what agents have read, so other users cannot open it. */
export function makeStateFolder(home: string): void {
  makeFolder(home, { hint: 'Set MANTLET_HOME to a folder that this user can write to.', mode: 0o700 });
}
