import { randomBytes } from 'node:crypto';
import {
  closeSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { fullDiskFault, MantletError, messageOf } from '../index.ts';

type Content = string | Uint8Array;
type Pieces = Iterable<Content> | AsyncIterable<Content>;

/** Who is to own a file that root writes. Under sudo, one that became root's would be closed to the user. */
interface Owner {
  uid: number;
  gid: number;
}

/** The place is at fault, and not the disk. Its `cause` is the system's error. */
export class WriteError extends MantletError {}

function failure(file: string, cause: unknown): MantletError {
  if (cause instanceof MantletError) return cause;
  return (
    fullDiskFault(cause, file) ??
    new WriteError(`Cannot write ${file}: ${messageOf(cause)}.`, { hint: 'Name another place.', cause })
  );
}

function giveTo(owner: Owner | undefined, handle: number): void {
  if (owner && process.getuid?.() === 0) fchownSync(handle, owner.uid, owner.gid);
}

/** Never replaces a file, and leaves none behind that is cut short. */
export function createFile(file: string, content: Content, mode?: number, owner?: Owner): void {
  let handle: number | undefined;
  try {
    handle = openSync(file, 'wx', mode);
    writeFileSync(handle, content);
    giveTo(owner, handle);
    fsyncSync(handle);
  } catch (cause) {
    if (handle !== undefined) rmSync(file);
    throw failure(file, cause);
  } finally {
    if (handle !== undefined) closeSync(handle);
  }
}

async function writeThenRename(file: string, pieces: Pieces, mode?: number, owner?: Owner): Promise<void> {
  const draft = `${file}.${randomBytes(4).toString('hex')}.draft`;
  const handle = openSync(draft, 'wx', mode);
  try {
    try {
      for await (const piece of pieces) writeFileSync(handle, piece);
      giveTo(owner, handle);
      // The umask may have narrowed it. Some file systems refuse any change of mode, so none is made idly.
      if (mode !== undefined && (fstatSync(handle).mode & 0o777) !== mode) fchmodSync(handle, mode);
      fsyncSync(handle);
    } finally {
      closeSync(handle);
    }
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/**
 * The old content stays until the new one is whole, and the old mode unless another is given. A link is followed, and
 * a device or a pipe is written as it is.
 */
export async function replaceFile(
  file: string,
  pieces: Pieces,
  { mode, owner }: { mode?: number; owner?: Owner } = {},
): Promise<void> {
  try {
    const old = statSync(file, { throwIfNoEntry: false });
    if (!old) await writeThenRename(file, pieces, mode, owner);
    else if (old.isFile()) await writeThenRename(realpathSync(file), pieces, mode ?? old.mode & 0o777, owner);
    else await writeFile(file, pieces);
  } catch (cause) {
    throw failure(file, cause);
  }
}
