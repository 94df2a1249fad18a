import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Kysely, sql } from 'kysely';
import { createCipher } from '../cipher.ts';
import { migrate } from '../migrations/migrate.ts';
import type { Store } from '../store.ts';
import type { Tables } from '../tables.ts';
import { LOCK_TIMEOUT_MS, OPEN_SESSIONS_FILE, openFile, STORE_FILE } from './connect.ts';
import { fileLocks } from './locks.ts';
import { migrateSqlite, SQLITE_VERSION } from './migrations.ts';
import { SqliteSessionState, STATE_MIGRATIONS } from './session-state.ts';

/** Long work, such as a run, waits as long for a lock as it would for a database server. */
const LONG_LOCK_TIMEOUT_MS = 300_000;

/** The write-ahead log keeps old versions of rows until it is truncated, which a reader can delay. */
async function truncateLog(database: Kysely<Tables>): Promise<void> {
  for (const deadline = Date.now() + LOCK_TIMEOUT_MS; Date.now() < deadline; await sleep(50)) {
    // TRUNCATE keeps writers out while it copies, so this copies first.
    await sql`PRAGMA wal_checkpoint(PASSIVE)`.execute(database);
    const { rows } = await sql<{ busy: number }>`PRAGMA wal_checkpoint(TRUNCATE)`.execute(database);
    if (!rows[0]?.busy) return;
  }
}

export async function openSqlite(home: string): Promise<Store> {
  const file = await openFile(join(home, STORE_FILE), migrateSqlite);
  const database = file.database<Tables>(LOCK_TIMEOUT_MS);
  const files = [file];
  return {
    engine: 'sqlite',
    location: home,
    database,
    retryingDatabase: file.database(LONG_LOCK_TIMEOUT_MS),
    locks: fileLocks(home),
    // The state has a file of its own, so that no verdict waits for a run's writes or for a lock on the store.
    async openState(key) {
      const stateFile = await openFile(join(home, OPEN_SESSIONS_FILE), (state, path) =>
        migrate(state, path, SQLITE_VERSION, STATE_MIGRATIONS),
      );
      files.push(stateFile);
      return new SqliteSessionState(stateFile, createCipher(key));
    },
    bodyField: (...path) => sql`body ->> ${sql.lit(`$.${path.join('.')}`)}`,
    exclusiveTransaction: (_name, work) => database.transaction().execute(work),
    eraseOldRows: () => truncateLog(database),
    close: async () => void (await Promise.all(files.map((opened) => opened.close()))),
  };
}
