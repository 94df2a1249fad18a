import { dirname } from 'node:path';
import { type Kysely, sql } from 'kysely';
import { moveSqliteAudits, overlaySqliteAudits } from '../migrations/audits.ts';
import { firstSchema, IMMUTABLE_MESSAGE } from '../migrations/first-schema.ts';
import { type Migrations, migrate, runSteps, type VersionRecord } from '../migrations/migrate.ts';
import { webhookTables } from '../migrations/webhooks.ts';
import { isWritable } from './connect.ts';

const forbid = (action: string, table: string, condition: string): string =>
  `CREATE TRIGGER ${table}_${action} BEFORE ${action} ON ${table} WHEN ${condition}
    BEGIN SELECT RAISE(ABORT, ${IMMUTABLE_MESSAGE}); END`;

/** The formats of `mantlet.db`. A released version is never edited. */
const MIGRATIONS: Migrations = {
  5: firstSchema({
    key: 'TEXT NOT NULL',
    integer: 'INTEGER NOT NULL',
    serial: 'INTEGER PRIMARY KEY AUTOINCREMENT',
    forbid,
    forbidIfFinished(action, table) {
      const row = action === 'insert' ? 'NEW' : 'OLD';
      return forbid(action, table, `(SELECT finished_at FROM runs WHERE id = ${row}.run_id) IS NOT NULL`);
    },
  }),
  6: ['CREATE TABLE run_costs (run_id TEXT PRIMARY KEY REFERENCES runs, usd REAL NOT NULL)'],
  7: [moveSqliteAudits],
  8: webhookTables('TEXT NOT NULL', 'INTEGER NOT NULL'),
};

export const SQLITE_VERSION: VersionRecord = {
  otherStore: 'MANTLET_HOME to another folder',
  async read(database) {
    const { rows } = await sql<{ user_version: number }>`PRAGMA user_version`.execute(database);
    return rows[0]?.user_version ?? 0;
  },
  write: (transaction, version) => runSteps(transaction, [`PRAGMA user_version = ${version}`]),
};

/** An older store in a read-only folder cannot be migrated, so it is read as it is. */
export async function migrateSqlite(database: Kysely<unknown>, path: string): Promise<void> {
  if (!isWritable(dirname(path))) {
    const version = await SQLITE_VERSION.read(database);
    if (version === 5 || version === 6) return overlaySqliteAudits(database);
    // Format 8 adds only what a server writes.
    if (version === 7) return;
  }
  return migrate(database, path, SQLITE_VERSION, MIGRATIONS);
}
