import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Kysely, SqliteDialect, type SqliteStatement } from 'kysely';
import Database from 'libsql';
import { MantletError, messageOf } from '../core/errors.ts';
import { migrate, type Tables } from './migrations.ts';
import { Store } from './store.ts';

const STORE_FILE = 'mantlet.db';
const BUSY_MILLISECONDS = 10_000;

const isBusy = (error: unknown): boolean => /database is locked/.test(messageOf(error));

/** The system lets go of this lock however the process ends, which no row in a table could promise. */
function takeLock(home: string, name: string, ifTaken: string): () => void {
  const file = join(home, `${name}.lock`);
  const lock = new Database(file);
  try {
    lock.exec('PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (cause) {
    lock.close();
    if (!isBusy(cause)) throw cause;
    throw new MantletError(ifTaken, {
      hint: 'Wait for it, or stop it.',
    });
  }
  return () => {
    rmSync(file, { force: true });
    lock.close();
  };
}

/** A file alone may have been left by a process that was killed. */
function isLocked(home: string, name: string): boolean {
  if (!existsSync(join(home, `${name}.lock`))) return false;
  try {
    takeLock(home, name, '')();
    return false;
  } catch (error) {
    return error instanceof MantletError;
  }
}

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

function dialectOf(connection: Database.Database): SqliteDialect {
  // A statement holds native memory until it is collected, so each is prepared once.
  const statements = new Map<string, SqliteStatement>();
  const prepare = (text: string): SqliteStatement => {
    const statement = statements.get(text) ?? (connection.prepare(text) as SqliteStatement);
    statements.set(text, statement);
    return statement;
  };
  return new SqliteDialect({ database: { prepare, close: () => connection.close() } });
}

export async function openStore(home: string): Promise<Store> {
  const file = join(home, STORE_FILE);
  try {
    // It holds what agents have read, and whoever can write to it can approve their calls.
    mkdirSync(home, { recursive: true, mode: 0o700 });
    const connection = new Database(file);
    await configure(connection);
    const database = new Kysely<Tables>({ dialect: dialectOf(connection) });
    await migrate(database, file);
    return new Store(
      database,
      (name, ifTaken) => takeLock(home, name, ifTaken),
      (name) => isLocked(home, name),
    );
  } catch (cause) {
    if (cause instanceof MantletError) throw cause;
    throw new MantletError(`Could not open ${file}: ${messageOf(cause)}.`, {
      hint: 'Set MANTLET_HOME to a folder that this user can write to.',
      cause,
    });
  }
}
