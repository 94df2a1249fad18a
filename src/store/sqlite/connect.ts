import { accessSync, constants, existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import Database from 'libsql';
import { createOnce } from '../../util/files/index.ts';
import { DAMAGED_HINT, MantletError, messageOf, storageFault } from '../../util/index.ts';
import { SqliteFile, whenUnlocked } from './dialect.ts';

export const STORE_FILE = 'mantlet.db';
export const OPEN_SESSIONS_FILE = 'open-sessions.db';
/** How long a request or a short command waits for another program's lock, in milliseconds. */
export const LOCK_WAIT = 20_000;
const SMALLEST_PAGE = 512;

const sizeOf = (file: string): number | undefined => statSync(file, { throwIfNoEntry: false })?.size;

/** SQLite would take a file that was emptied or deleted for a new database, with no pins, taint or refusals. */
function checkNotLost(file: string): void {
  const traces = [`${file}-wal`, join(dirname(file), OPEN_SESSIONS_FILE)];
  // Looked at first, since another command may be making all of these now.
  const wasUsed = file.endsWith(STORE_FILE) && traces.some((each) => sizeOf(each));
  const size = sizeOf(file);
  if (size === undefined ? !wasUsed : size >= SMALLEST_PAGE) return;
  const problem = size === undefined ? 'it is missing from a state folder that was in use' : 'it was emptied';
  throw new MantletError(`Could not use ${file}: ${problem}, so the store is damaged.`, {
    hint: DAMAGED_HINT,
  });
}

/** The file appears with its first page written, so that an empty one always means damage. */
function create(file: string): void {
  // It holds what agents have read, and whoever can write to it can approve their calls.
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  createOnce(file, (draft) => {
    const connection = new Database(draft);
    connection.exec('PRAGMA journal_mode = WAL');
    connection.close();
  });
}

export function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** With no log beside it, the file holds everything, and can be read with no room for SQLite's shared memory. */
function connectReadOnly(file: string): Database.Database {
  return new Database(`${pathToFileURL(file)}?${sizeOf(`${file}-wal`) ? 'mode=ro' : 'immutable=1'}`);
}

async function connect(file: string): Promise<Database.Database> {
  checkNotLost(file);
  if (existsSync(file) && !isWritable(dirname(file))) return connectReadOnly(file);
  create(file);
  const connection = new Database(file);
  // NORMAL survives the end of the process, however sudden. A power cut may cost the latest writes.
  // secure_delete is on from the start, since a row that moves between pages leaves a copy that no redaction finds.
  await whenUnlocked(LOCK_WAIT, () =>
    connection.exec(
      'PRAGMA busy_timeout = 0; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON',
    ),
  );
  return connection;
}

/** Opens a database of the state folder, and runs `prepare` on it. If the folder cannot be written, the first write says so. */
export async function openFile(
  path: string,
  prepare: (file: SqliteFile) => Promise<void>,
): Promise<SqliteFile> {
  try {
    const file = new SqliteFile(await connect(path), path);
    await prepare(file);
    return file;
  } catch (cause) {
    if (cause instanceof MantletError) throw cause;
    const hint = storageFault(cause)?.hint ?? 'Set MANTLET_HOME to a folder that this user can write to.';
    throw new MantletError(`Could not open ${path}: ${messageOf(cause)}.`, { hint, cause });
  }
}

/** Reads every page of a state folder's databases, changes nothing, and rejects if one is damaged. */
export async function checkIntegrity(home: string): Promise<void> {
  for (const file of [STORE_FILE, OPEN_SESSIONS_FILE].map((name) => join(home, name))) {
    checkNotLost(file);
    if (!existsSync(file)) continue;
    const connection = connectReadOnly(file);
    try {
      const check = (): unknown => connection.prepare('PRAGMA quick_check(1)').raw().all().flat()[0];
      if ((await whenUnlocked(LOCK_WAIT, check)) !== 'ok') throw { code: 'SQLITE_CORRUPT' };
    } catch (error) {
      throw storageFault(error, file) ?? error;
    } finally {
      connection.close();
    }
  }
}
