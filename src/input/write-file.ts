import {
  closeSync,
  existsSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { MantletError, messageOf } from '../core/errors.ts';
import { storageFault } from '../core/faults.ts';

type Content = string | Uint8Array;

function failure(file: string, cause: unknown): MantletError {
  const { code } = cause as NodeJS.ErrnoException;
  if (code === 'ENOSPC' || code === 'EDQUOT') return storageFault(cause, file) as MantletError;
  return new MantletError(`Cannot write ${file}: ${messageOf(cause)}.`, {
    hint: 'Name another place.',
    cause,
  });
}

/** Never replaces a file, and leaves none behind that is cut short. */
export function createFile(file: string, content: Content, mode?: number): void {
  let handle: number | undefined;
  try {
    handle = openSync(file, 'wx', mode);
    writeFileSync(handle, content);
  } catch (cause) {
    if (handle !== undefined) rmSync(file);
    throw failure(file, cause);
  } finally {
    if (handle !== undefined) closeSync(handle);
  }
}

/** The old content stays until the new one is whole. A link is followed, and a device or a pipe is written as it is. */
export async function replaceFile(
  file: string,
  pieces: Iterable<Content> | AsyncIterable<Content>,
): Promise<void> {
  const old = statSync(file, { throwIfNoEntry: false });
  const target = old?.isFile() ? realpathSync(file) : file;
  const draft = old && !old.isFile() ? target : `${target}.${process.pid}.draft`;
  let handle: number | undefined;
  try {
    handle = openSync(draft, 'w', old?.mode);
    for await (const piece of pieces) writeFileSync(handle, piece);
    closeSync(handle);
    handle = undefined;
    if (draft !== target) renameSync(draft, target);
  } catch (cause) {
    if (handle !== undefined) closeSync(handle);
    if (draft !== target && existsSync(draft)) rmSync(draft);
    throw cause instanceof MantletError ? cause : failure(file, cause);
  }
}
