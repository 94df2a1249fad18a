import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Kysely } from 'kysely';
import Database from 'libsql';
import { createOnce } from '../../util/files/index.ts';
import { DAMAGED_STORE_HINT, explainStorageError, MantletError, messageOf } from '../../util/index.ts';
import { SqliteFile, whenUnlocked } from './dialect.ts';

export const STORE_FILE = 'mantlet.db';
export const OPEN_SESSIONS_FILE = 'open-sessions.db';
/** How long a request or a short command waits for another program's lock. */
export const LOCK_TIMEOUT_MS = 20_000;
const MIN_PAGE_BYTES = 512;

const sizeOf = (file: string): number | undefined => statSync(file, { throwIfNoEntry: false })?.size;

/** SQLite would treat an emptied or deleted file as a new database, with no pins, taint or refusals. */
function checkNotLost(file: string): void {
  const companions = [`${file}-wal`, join(dirname(file), OPEN_SESSIONS_FILE)];
  // These files are checked first, because another command may be creating all of them right now.
  const wasUsed = file.endsWith(STORE_FILE) && companions.some((path) => sizeOf(path));
  const size = sizeOf(file);
  if (size === undefined ? !wasUsed : size >= MIN_PAGE_BYTES) return;
  const problem = size === undefined ? 'it is missing from a state folder that was in use' : 'it was emptied';
  throw new MantletError(`Could not use ${file}: ${problem}, so the store is damaged.`, {
    hint: DAMAGED_STORE_HINT,
  });
}

/** A new file gets its first page before it gets its name, so that an empty file always means damage. */
function writeFirstPage(draft: string): void {
  const connection = new Database(draft);
  connection.exec('PRAGMA journal_mode = WAL');
  connection.close();
}

export function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Without a write-ahead log the file holds everything, so it can be read without SQLite's shared-memory file. */
function connectReadOnly(file: string): Database.Database {
  return new Database(`${pathToFileURL(file)}?${sizeOf(`${file}-wal`) ? 'mode=ro' : 'immutable=1'}`);
}

async function connect(file: string): Promise<Database.Database> {
  checkNotLost(file);
  if (existsSync(file) && !isWritable(dirname(file))) return connectReadOnly(file);
  createOnce(file, writeFirstPage);
  const connection = new Database(file);
  // With NORMAL, writes survive a killed process, but a power cut may lose the latest ones.
  // secure_delete is on from the start, since a row that moves between pages leaves a copy that no redaction finds.
  await whenUnlocked(LOCK_TIMEOUT_MS, () =>
    connection.exec(
      'PRAGMA busy_timeout = 0; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON',
    ),
  );
  return connection;
}

/** Opens a database of the state folder, and runs `prepare` on it. In a read-only folder, only a write fails. */
export async function openFile(
  path: string,
  prepare: (database: Kysely<unknown>, path: string) => Promise<void>,
): Promise<SqliteFile> {
  try {
    const file = new SqliteFile(await connect(path), path);
    await prepare(file.database(LOCK_TIMEOUT_MS), path);
    return file;
  } catch (cause) {
    if (cause instanceof MantletError) throw cause;
    const hint =
      explainStorageError(cause)?.hint ?? 'Set MANTLET_HOME to a folder that this user can write to.';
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
      if ((await whenUnlocked(LOCK_TIMEOUT_MS, check)) !== 'ok') throw { code: 'SQLITE_CORRUPT' };
    } catch (error) {
      throw explainStorageError(error, file) ?? error;
    } finally {
      connection.close();
    }
  }
}
