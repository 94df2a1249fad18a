import { type Kysely, sql } from 'kysely';

// Up to SQLite format 6 and PostgreSQL format 2, an audit was stored as a run of one trial.
// These steps move each one to the `audits` table. Its trace is copied as text, so its bundle keeps its hash.

interface OldTables {
  runs: { id: string; started_at: string; finished_at: string | null; body: string };
  trials: { run_id: string; trace: string };
  summaries: { run_id: string };
  audits: { id: string; started_at: string; body: string; trace: string };
}

type Database = Kysely<OldTables>;

async function execute(database: Database, statements: string[]): Promise<void> {
  for (const statement of statements) await sql.raw(statement).execute(database);
}

/** Copies the audits among the runs to `audits`, and returns their ids. */
async function copyAudits(database: Database): Promise<string[]> {
  // The JSON is parsed here, because PostgreSQL refuses a document that has a NUL in any string.
  const runs = await database.selectFrom('runs').selectAll().where('body', 'like', '%"audit":{%').execute();
  const ids: string[] = [];
  for (const { id, started_at, finished_at: finishedAt, body } of runs) {
    const { version, startedAt, audit: summary } = JSON.parse(body);
    if (!summary) continue;
    const trace = database.selectFrom('trials').select('trace').where('run_id', '=', id);
    const record = JSON.stringify({ id, version, startedAt, finishedAt, summary });
    await database.insertInto('audits').values({ id, started_at, body: record, trace }).execute();
    ids.push(id);
  }
  return ids;
}

/** The triggers that protect finished runs must be off. */
async function moveAudits(database: Database): Promise<void> {
  for (const id of await copyAudits(database)) {
    await database.deleteFrom('summaries').where('run_id', '=', id).execute();
    await database.deleteFrom('trials').where('run_id', '=', id).execute();
    await database.deleteFrom('runs').where('id', '=', id).execute();
  }
}

const SQLITE_COLUMNS =
  'id TEXT PRIMARY KEY, started_at TEXT NOT NULL, body TEXT NOT NULL, trace TEXT NOT NULL';

export async function moveSqliteAudits<Tables>(transaction: Kysely<Tables>): Promise<void> {
  const database = transaction as unknown as Database;
  const { rows: triggers } = await sql<{ name: string; sql: string }>`
    SELECT name, sql FROM sqlite_schema WHERE name IN ('runs_delete', 'trials_delete')`.execute(database);
  await execute(database, [
    `CREATE TABLE audits (${SQLITE_COLUMNS})`,
    ...['update', 'delete'].map(
      (action) => `CREATE TRIGGER audits_${action} BEFORE ${action} ON audits
        BEGIN SELECT RAISE(ABORT, 'what a run has recorded never changes'); END`,
    ),
    ...triggers.map(({ name }) => `DROP TRIGGER ${name}`),
  ]);
  await moveAudits(database);
  for (const trigger of triggers) await sql.raw(trigger.sql).execute(database);
}

/**
 * An older store in a read-only folder cannot be migrated. This gives the connection temporary `audits` and `runs`
 * tables, which SQLite reads in place of the file's own.
 */
export async function overlaySqliteAudits<Tables>(connection: Kysely<Tables>): Promise<void> {
  const database = connection as unknown as Database;
  await execute(database, [
    'PRAGMA temp_store = MEMORY',
    `CREATE TEMP TABLE audits (${SQLITE_COLUMNS})`,
    'CREATE TEMP TABLE runs AS SELECT * FROM main.runs',
  ]);
  await copyAudits(database);
  // Without `query_only`, a write to these tables would succeed and then be lost.
  await execute(database, ['DELETE FROM runs WHERE id IN (SELECT id FROM audits)', 'PRAGMA query_only = ON']);
}

/** The transaction's `search_path` must be Mantlet's schema. */
export async function movePostgresAudits<Tables>(transaction: Kysely<Tables>): Promise<void> {
  const database = transaction as unknown as Database;
  const setTriggers = (state: string): string[] =>
    ['runs', 'trials'].map((table) => `ALTER TABLE ${table} ${state} TRIGGER ${table}_delete`);
  await execute(database, [
    `CREATE TABLE audits (id TEXT COLLATE "C" PRIMARY KEY, started_at TEXT COLLATE "C" NOT NULL,
      body TEXT NOT NULL, trace TEXT NOT NULL)`,
    'CREATE TRIGGER audits_change BEFORE UPDATE OR DELETE ON audits FOR EACH ROW EXECUTE FUNCTION refuse()',
    ...setTriggers('DISABLE'),
  ]);
  await moveAudits(database);
  await execute(database, setTriggers('ENABLE'));
}
