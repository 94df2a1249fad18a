import { type Kysely, sql } from 'kysely';
import { checkNotNewer } from '../store.ts';

const isFinished = (row: string): string =>
  `(SELECT finished_at FROM runs WHERE id = ${row}.run_id) IS NOT NULL`;

function forbid(action: string, table: string, condition = 'TRUE'): string {
  return `CREATE TRIGGER ${table}_${action} BEFORE ${action} ON ${table} WHEN ${condition}
    BEGIN SELECT RAISE(ABORT, 'what a run has recorded never changes'); END`;
}

/** Each takes the store from one format version to the next. A released one is never edited. */
const MIGRATIONS: string[][] = [
  [
    'CREATE TABLE runs (id TEXT PRIMARY KEY, started_at TEXT NOT NULL, finished_at TEXT, stopped TEXT, body TEXT NOT NULL)',
    `CREATE TABLE cases (run_id TEXT NOT NULL REFERENCES runs, position INTEGER NOT NULL, body TEXT NOT NULL,
      PRIMARY KEY (run_id, position))`,
    `CREATE TABLE trials (run_id TEXT NOT NULL REFERENCES runs, position INTEGER NOT NULL, body TEXT NOT NULL,
      trace TEXT NOT NULL, PRIMARY KEY (run_id, position))`,
    forbid('update', 'runs', 'OLD.finished_at IS NOT NULL'),
    forbid('delete', 'runs', 'OLD.finished_at IS NOT NULL'),
    ...['cases', 'trials'].flatMap((table) => [
      forbid('update', table),
      forbid('insert', table, isFinished('NEW')),
      forbid('delete', table, isFinished('OLD')),
    ]),
  ],
  [
    'CREATE TABLE sessions (id TEXT PRIMARY KEY, active_at INTEGER NOT NULL, body TEXT NOT NULL)',
    'CREATE INDEX sessions_by_activity ON sessions (active_at)',
    `CREATE TABLE entries (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, type TEXT NOT NULL,
      digest TEXT, body TEXT NOT NULL)`,
    'CREATE INDEX entries_by_session ON entries (session_id, id)',
    'CREATE INDEX entries_by_digest ON entries (digest) WHERE digest IS NOT NULL',
    `CREATE TABLE approvals (id TEXT PRIMARY KEY, subject TEXT NOT NULL, digest TEXT NOT NULL, state TEXT NOT NULL,
      expires_at INTEGER NOT NULL, body TEXT NOT NULL)`,
    'CREATE INDEX approvals_by_digest ON approvals (digest)',
    'CREATE TABLE pins (id TEXT PRIMARY KEY, body TEXT NOT NULL)',
  ],
  ['CREATE TABLE catalog (kind TEXT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (kind, id))'],
  [
    'CREATE TABLE chain_cursors (registry TEXT PRIMARY KEY, body TEXT NOT NULL)',
    `CREATE TABLE chain_jobs (registry TEXT NOT NULL, id TEXT NOT NULL, state TEXT NOT NULL, body TEXT NOT NULL,
      PRIMARY KEY (registry, id))`,
    'CREATE INDEX chain_jobs_by_state ON chain_jobs (registry, state)',
  ],
  [
    'CREATE TABLE summaries (run_id TEXT PRIMARY KEY REFERENCES runs, version TEXT NOT NULL, body TEXT NOT NULL)',
  ],
  ['CREATE TABLE run_costs (run_id TEXT PRIMARY KEY REFERENCES runs, usd REAL NOT NULL)'],
];

/** Later versions only add what is needed to write, so a store in a read-only folder is read as it is. */
const OLDEST_READABLE = 5;

async function versionOf<Tables>(database: Kysely<Tables>): Promise<number> {
  const { rows } = await sql<{ user_version: number }>`PRAGMA user_version`.execute(database);
  return rows[0]?.user_version ?? 0;
}

/** All or nothing, and safe when two commands start at once. */
export async function migrate<Tables>(
  database: Kysely<Tables>,
  file: string,
  migrations = MIGRATIONS,
  { isReadOnly = false } = {},
): Promise<void> {
  const version = await versionOf(database);
  checkNotNewer(file, version, migrations.length, 'MANTLET_HOME to another folder');
  if (version === migrations.length || (isReadOnly && version >= OLDEST_READABLE)) return;
  await database.transaction().execute(async (transaction) => {
    const statements = migrations.slice(await versionOf(transaction)).flat();
    for (const statement of [...statements, `PRAGMA user_version = ${migrations.length}`])
      await sql.raw(statement).execute(transaction);
  });
}
