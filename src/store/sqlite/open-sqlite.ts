import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Kysely, sql } from 'kysely';
import type { Store } from '../store.ts';
import type { Tables } from '../tables.ts';
import { isWritable, LOCK_WAIT, openFile, STORE_FILE } from './connect.ts';
import { fileLocks } from './locks.ts';
import { migrate } from './migrations.ts';
import { openSessionState } from './session-state.ts';

/** Long work, such as a run, waits for a lock as long as it would for a database server. */
const LONG_LOCK_WAIT = 300_000;

/** The log keeps earlier versions of rows until it is emptied, which a reader can put off. */
async function emptyLog(database: Kysely<Tables>): Promise<void> {
  for (const deadline = Date.now() + LOCK_WAIT; Date.now() < deadline; await sleep(50)) {
    const { rows } = await sql<{ busy: number }>`PRAGMA wal_checkpoint(TRUNCATE)`.execute(database);
    if (!rows[0]?.busy) return;
  }
}

export async function openSqlite(home: string): Promise<Store> {
  const path = join(home, STORE_FILE);
  const file = await openFile(path, (opened) =>
    migrate(opened.database(LOCK_WAIT), path, undefined, { isReadOnly: !isWritable(home) }),
  );
  const database = file.database<Tables>(LOCK_WAIT);
  const files = [file];
  return {
    engine: 'sqlite',
    place: home,
    database,
    patient: file.database(LONG_LOCK_WAIT),
    locks: fileLocks(home),
    async openState(key) {
      const opened = await openSessionState(home, key);
      files.push(opened.file);
      return opened.state;
    },
    bodyField: (...path) => sql`body ->> ${sql.lit(`$.${path.join('.')}`)}`,
    alone: (_name, work) => database.transaction().execute(work),
    eraseOldRows: () => emptyLog(database),
    close: async () => void (await Promise.all(files.map((each) => each.close()))),
  };
}
