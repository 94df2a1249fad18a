import type { MarkTables } from '../session-state.ts';
import type { Tables } from '../tables.ts';

/** A `body`, `heading` or `reply` here is sealed. Times are the database's own, so no two clocks need agree. */
export interface ClusterTables extends Tables, MarkTables {
  format: { version: number };
  secrets: { name: string; value: string };
  open_sessions: { id: string; key: string; heading: string; expires_at: Date };
  session_changes: { session_id: string; position: number; body: string };
  notes: { key: string; body: string; expires_at: Date };
}
