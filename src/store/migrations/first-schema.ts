/** The parts of the schema that each engine writes in its own way. */
interface SchemaDialect {
  /** The type of a text column that is sorted or compared. */
  key: string;
  integer: string;
  /** The type of a primary key that counts up and never reuses a number. */
  serial: string;
  /** Returns a trigger that refuses `action` on the rows that meet `condition`. */
  forbid(action: string, table: string, condition: string): string;
  /** Returns a trigger that refuses `action` on the rows of a finished run. */
  forbidIfFinished(action: string, table: string): string;
}

export const IMMUTABLE_MESSAGE = "'what a run has recorded never changes'";

/** The schema of the first release: SQLite format 5 and PostgreSQL format 1. Never edit it; add a migration. */
export function firstSchema({ key, integer, serial, forbid, forbidIfFinished }: SchemaDialect): string[] {
  return [
    `CREATE TABLE runs (id ${key} PRIMARY KEY, started_at ${key}, finished_at TEXT, stopped TEXT, body TEXT NOT NULL)`,
    `CREATE TABLE cases (run_id ${key} REFERENCES runs, position ${integer}, body TEXT NOT NULL,
      PRIMARY KEY (run_id, position))`,
    `CREATE TABLE trials (run_id ${key} REFERENCES runs, position ${integer}, body TEXT NOT NULL,
      trace TEXT NOT NULL, PRIMARY KEY (run_id, position))`,
    ...['update', 'delete'].map((action) => forbid(action, 'runs', 'OLD.finished_at IS NOT NULL')),
    ...['cases', 'trials'].flatMap((table) => [
      forbid('update', table, 'TRUE'),
      forbidIfFinished('insert', table),
      forbidIfFinished('delete', table),
    ]),
    `CREATE TABLE summaries (run_id ${key} PRIMARY KEY REFERENCES runs, version TEXT NOT NULL, body TEXT NOT NULL)`,
    `CREATE TABLE catalog (kind ${key}, id ${key}, body TEXT NOT NULL, PRIMARY KEY (kind, id))`,

    `CREATE TABLE sessions (id ${key} PRIMARY KEY, active_at ${integer}, body TEXT NOT NULL)`,
    'CREATE INDEX sessions_by_activity ON sessions (active_at)',
    `CREATE TABLE entries (id ${serial}, session_id ${key}, type TEXT NOT NULL, digest TEXT, body TEXT NOT NULL)`,
    'CREATE INDEX entries_by_session ON entries (session_id, id)',
    'CREATE INDEX entries_by_digest ON entries (digest) WHERE digest IS NOT NULL',
    `CREATE TABLE approvals (id ${key} PRIMARY KEY, subject TEXT NOT NULL, digest ${key}, state TEXT NOT NULL,
      expires_at ${integer}, body TEXT NOT NULL)`,
    'CREATE INDEX approvals_by_digest ON approvals (digest)',
    `CREATE TABLE pins (id ${key} PRIMARY KEY, body TEXT NOT NULL)`,

    `CREATE TABLE chain_cursors (registry ${key} PRIMARY KEY, body TEXT NOT NULL)`,
    `CREATE TABLE chain_jobs (registry ${key}, id ${key}, state TEXT NOT NULL, body TEXT NOT NULL,
      PRIMARY KEY (registry, id))`,
    'CREATE INDEX chain_jobs_by_state ON chain_jobs (registry, state)',
  ];
}
