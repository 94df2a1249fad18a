import { UnavailableError } from './errors.ts';

/** The disk or the store failed. The input is not at fault. */
export class StorageError extends UnavailableError {
  override readonly name = 'StorageError';
}

export const DAMAGED_STORE_HINT =
  'Restore it from a backup, or set MANTLET_HOME to another folder to start with an empty store.';

const STORAGE_PROBLEMS: [codes: RegExp, problem: string, hint: string][] = [
  [
    /^(?:ENOSPC|EDQUOT|SQLITE_FULL|SQLITE_IOERR_SHMSIZE)$/,
    'the disk is full',
    'Free some space, and try again. What was already stored is intact.',
  ],
  [
    /^(?:EROFS|EACCES|SQLITE_READONLY|SQLITE_CANTOPEN)/,
    'this user cannot write there',
    'Change its permissions, or choose another location. MANTLET_HOME moves the state folder.',
  ],
  [/^SQLITE_BUSY/, 'another program has kept it locked', 'Wait for that program to finish, and try again.'],
  [/^SQLITE_(?:CORRUPT|NOTADB)/, 'it is damaged, or is not a database', DAMAGED_STORE_HINT],
  [
    /^(?:EIO|SQLITE_IOERR)/,
    'the disk reports an error',
    'Check that the disk works and has free space, and try again.',
  ],
];

/** Explains a system or SQLite error that is about storage. Undefined for any other error. */
export function explainStorageError(cause: unknown, location?: string): StorageError | undefined {
  const { code = '', path = 'a file' } = Object(cause) as { code?: string; path?: string };
  const [, problem, hint] = STORAGE_PROBLEMS.find(([codes]) => codes.test(code)) ?? [];
  return problem
    ? new StorageError(`Could not use ${location ?? path}: ${problem}.`, { hint, cause })
    : undefined;
}

/** Explains only a full disk. Use it for a file that the user named, where hints about the store would mislead. */
export function explainDiskFull(cause: unknown, location: string): StorageError | undefined {
  const { code } = Object(cause) as { code?: string };
  return code === 'ENOSPC' || code === 'EDQUOT' ? explainStorageError(cause, location) : undefined;
}
