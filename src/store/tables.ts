import type { Generated } from 'kysely';

/** Each `body` is JSON, whose escapes also keep a NUL in a user's text from cutting the value short. */
export interface Tables {
  runs: { id: string; started_at: string; finished_at: string | null; stopped: string | null; body: string };
  cases: { run_id: string; position: number; body: string };
  trials: { run_id: string; position: number; body: string; trace: string };
  audits: { id: string; started_at: string; body: string; trace: string };
  sessions: { id: string; active_at: number; body: string };
  /** The journal: one row for each event of a session. */
  entries: { id: Generated<number>; session_id: string; type: string; digest: string | null; body: string };
  approvals: { id: string; subject: string; digest: string; state: string; expires_at: number; body: string };
  /** One row for each event that is sent. `due_at` is the time of its next attempt, or null if there is none. */
  webhooks: {
    key: string;
    id: string;
    created_at: number;
    attempts: number;
    due_at: number | null;
    body: string;
  };
  /** One row: the position in the journal up to which held calls are in `webhooks`. */
  webhook_cursor: { id: number; position: number };
  pins: { id: string; body: string };
  catalog: { kind: string; id: string; body: string };
  summaries: { run_id: string; version: string; body: string };
  run_costs: { run_id: string; usd: number };
  chain_cursors: { registry: string; body: string };
  chain_jobs: { registry: string; id: string; state: string; body: string };
}

/** The tables of `SessionState`. Each `heading` and `body` is encrypted. On PostgreSQL, `expires_at` is a timestamp. */
export interface StateTables {
  /** `heading` holds the session's header. */
  open_sessions: { id: string; key: string; heading: string; expires_at: number };
  session_changes: { session_id: string; position: number; body: string };
  /** The cache. */
  notes: { key: string; body: string; expires_at: number };
  /** The markers. */
  marks: { key: string };
}
