import { type Kysely, sql } from 'kysely';
import { IMMUTABLE_MESSAGE } from './first-schema.ts';
import { runSteps } from './migrate.ts';

// Up to SQLite format 6 and PostgreSQL format 2, an audit was stored as a run of one trial.
// These steps move each one to the `audits` table. Its trace is copied as text, so its bundle keeps its hash.

type OldTables = {
  runs: { id: string; started_at: string; finished_at: string | null; body: string };
  trials: { run_id: string; trace: string };
  summaries: { run_id: string };
  audits: { id: string; started_at: string; body: string; trace: string };
};

type Database = Kysely<unknown>;

const SQLITE_COLUMNS =
  'id TEXT PRIMARY KEY, started_at TEXT NOT NULL, body TEXT NOT NULL, trace TEXT NOT NULL';

async function copyAudits(connection: Database): Promise<void> {
  const database = connection as Kysely<OldTables>;
  // The JSON is parsed here, because PostgreSQL refuses a document that has a NUL in any string.
  const runs = await database.selectFrom('runs').selectAll().where('body', 'like', '%"audit":{%').execute();
  for (const { id, started_at, finished_at: finishedAt, body } of runs) {
    const { version, startedAt, audit: summary } = JSON.parse(body);
    if (!summary) continue;
    const trace = database.selectFrom('trials').select('trace').where('run_id', '=', id);
    const record = JSON.stringify({ id, version, startedAt, finishedAt, summary });
    await database.insertInto('audits').values({ id, started_at, body: record, trace }).execute();
  }
}

const DELETE_RUNS = 'DELETE FROM runs WHERE id IN (SELECT id FROM audits)';
/** The triggers that protect finished runs must be off during these steps. */
const MOVE_AUDITS = [
  copyAudits,
  ...['summaries', 'trials'].map((table) => `DELETE FROM ${table} WHERE run_id IN (SELECT id FROM audits)`),
  DELETE_RUNS,
];

export async function moveSqliteAudits(transaction: Database): Promise<void> {
  const { rows: triggers } = await sql<{ name: string; sql: string }>`
    SELECT name, sql FROM sqlite_schema WHERE name IN ('runs_delete', 'trials_delete')`.execute(transaction);
  const forbid = (action: string): string => `CREATE TRIGGER audits_${action} BEFORE ${action} ON audits
    BEGIN SELECT RAISE(ABORT, ${IMMUTABLE_MESSAGE}); END`;
  await runSteps(transaction, [
    `CREATE TABLE audits (${SQLITE_COLUMNS})`,
    ...['update', 'delete'].map(forbid),
    ...triggers.map((trigger) => `DROP TRIGGER ${trigger.name}`),
    ...MOVE_AUDITS,
    ...triggers.map((trigger) => trigger.sql),
  ]);
}

/**
 * An older store in a read-only folder cannot be migrated. This gives the connection temporary `audits` and `runs`
 * tables, which SQLite reads in place of the file's own.
 */
export function overlaySqliteAudits(connection: Database): Promise<void> {
  return runSteps(connection, [
    'PRAGMA temp_store = MEMORY',
    `CREATE TEMP TABLE audits (${SQLITE_COLUMNS})`,
    'CREATE TEMP TABLE runs AS SELECT * FROM main.runs',
    copyAudits,
    DELETE_RUNS,
    // Without this, a write to the temporary tables would succeed and then be lost.
    'PRAGMA query_only = ON',
  ]);
}

/** The transaction's `search_path` must be Mantlet's schema. */
export function movePostgresAudits(transaction: Database): Promise<void> {
  const setTriggers = (state: string): string[] =>
    ['runs', 'trials'].map((table) => `ALTER TABLE ${table} ${state} TRIGGER ${table}_delete`);
  return runSteps(transaction, [
    `CREATE TABLE audits (id TEXT COLLATE "C" PRIMARY KEY, started_at TEXT COLLATE "C" NOT NULL,
      body TEXT NOT NULL, trace TEXT NOT NULL)`,
    'CREATE TRIGGER audits_change BEFORE UPDATE OR DELETE ON audits FOR EACH ROW EXECUTE FUNCTION refuse()',
    ...setTriggers('DISABLE'),
    ...MOVE_AUDITS,
    ...setTriggers('ENABLE'),
  ]);
}
