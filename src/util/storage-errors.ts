import { UnavailableError } from './errors.ts';

/** The disk or the store failed, through no mistake in the input. */
export class StorageError extends UnavailableError {
  override readonly name = 'StorageError';
}

export const DAMAGED_HINT =
  'Put a copy back, or set MANTLET_HOME to another folder to start with an empty store.';

const FAULTS: [codes: RegExp, problem: string, hint: string][] = [
  [
    /^(?:ENOSPC|EDQUOT|SQLITE_FULL|SQLITE_IOERR_SHMSIZE)$/,
    'the disk is full',
    'Free some space, and try again. What was stored is whole.',
  ],
  [
    /^(?:EROFS|EACCES|SQLITE_READONLY|SQLITE_CANTOPEN)/,
    'this user cannot write there',
    'Change its permissions, or choose another place. MANTLET_HOME moves the state folder.',
  ],
  [/^SQLITE_BUSY/, 'another program has kept it locked', 'Let that one finish, and try again.'],
  [/^SQLITE_(?:CORRUPT|NOTADB)/, 'it is damaged, or is no database', DAMAGED_HINT],
  [
    /^(?:EIO|SQLITE_IOERR)/,
    'the disk reports an error',
    'Check that it is sound and has room, and try again.',
  ],
];

/** Undefined for any other error. */
export function storageFault(cause: unknown, place?: string): StorageError | undefined {
  const { code = '', path = 'a file' } = Object(cause) as { code?: string; path?: string };
  const [, problem, hint] = FAULTS.find(([codes]) => codes.test(code)) ?? [];
  return problem
    ? new StorageError(`Could not use ${place ?? path}: ${problem}.`, { hint, cause })
    : undefined;
}

/** For a file that the user named, whose other faults have nothing to do with the state folder. */
export function fullDiskFault(cause: unknown, place: string): StorageError | undefined {
  const { code } = Object(cause) as { code?: string };
  return code === 'ENOSPC' || code === 'EDQUOT' ? storageFault(cause, place) : undefined;
}
