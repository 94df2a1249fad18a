import { accessSync, constants, existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { Kysely, SqliteDialect, type SqliteStatement, sql } from 'kysely';
import Database from 'libsql';
import { MantletError, messageOf } from '../../core/errors.ts';
import { storageFault } from '../../core/faults.ts';
import type { Backend } from '../backend.ts';
import type { Tables } from '../tables.ts';
import { fileLocks, isBusy } from './locks.ts';
import { migrate } from './migrations.ts';

const STORE_FILE = 'mantlet.db';
const BUSY_MILLISECONDS = 10_000;

/** A new database goes into WAL mode without waiting its turn. */
async function configure(connection: Database.Database): Promise<void> {
  for (const deadline = Date.now() + BUSY_MILLISECONDS; ; await setTimeout(20)) {
    try {
      // NORMAL survives the end of the process, however sudden. A power cut may cost the latest trials.
      connection.exec(
        `PRAGMA busy_timeout = ${BUSY_MILLISECONDS}; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL`,
      );
      // From the start, since a row that moves between pages leaves a copy that no later redaction finds.
      connection.exec('PRAGMA secure_delete = ON');
      return;
    } catch (error) {
      if (!isBusy(error) || Date.now() > deadline) throw error;
    }
  }
}

function dialectOf(connection: Database.Database, file: string): SqliteDialect {
  function explained<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw storageFault(error, file) ?? error;
    }
  }
  function prepareNew(text: string): SqliteStatement {
    const statement = explained(() => connection.prepare(text) as SqliteStatement);
    // On a full disk SQLite rolls back by itself, and a second rollback would fail and hide why.
    const isSpare = (): boolean => /^rollback$/i.test(text) && !connection.inTransaction;
    return {
      reader: statement.reader,
      all: (values) => explained(() => statement.all(values)),
      iterate: (values) => statement.iterate(values),
      run: (values) =>
        isSpare() ? { changes: 0, lastInsertRowid: 0 } : explained(() => statement.run(values)),
    };
  }
  // A statement holds native memory until it is collected, so each is prepared once.
  const statements = new Map<string, SqliteStatement>();
  const prepare = (text: string): SqliteStatement => {
    const statement = statements.get(text) ?? prepareNew(text);
    statements.set(text, statement);
    return statement;
  };
  return new SqliteDialect({ database: { prepare, close: () => connection.close() } });
}

/** With no log beside it, the file holds everything, and can be read with no room for SQLite's shared memory. */
function connectReadOnly(file: string): Database.Database {
  const hasLog = (statSync(`${file}-wal`, { throwIfNoEntry: false })?.size ?? 0) > 0;
  return new Database(`${pathToFileURL(file)}?${hasLog ? 'mode=ro' : 'immutable=1'}`);
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

async function connect(home: string, file: string): Promise<Database.Database> {
  if (existsSync(file) && !isWritable(home)) return connectReadOnly(file);
  // It holds what agents have read, and whoever can write to it can approve their calls.
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const connection = new Database(file);
  await configure(connection);
  return connection;
}

/** A state folder that cannot be written is opened for reading, and the first write says so. */
export async function openSqlite(home: string): Promise<Backend> {
  const file = join(home, STORE_FILE);
  try {
    const database = new Kysely<Tables>({ dialect: dialectOf(await connect(home, file), file) });
    await migrate(database, file);
    return {
      engine: 'sqlite',
      place: home,
      database,
      locks: fileLocks(home),
      bodyField: (...path) => sql`body ->> ${sql.lit(`$.${path.join('.')}`)}`,
      alone: (_name, work) => database.transaction().execute(work),
      eraseOldRows: async () => void (await sql`PRAGMA wal_checkpoint(TRUNCATE)`.execute(database)),
      close: () => database.destroy(),
    };
  } catch (cause) {
    if (cause instanceof MantletError) throw cause;
    const hint = storageFault(cause)?.hint ?? 'Set MANTLET_HOME to a folder that this user can write to.';
    throw new MantletError(`Could not open ${file}: ${messageOf(cause)}.`, { hint, cause });
  }
}
