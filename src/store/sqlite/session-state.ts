import { open } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Expression, type RawBuilder, sql } from 'kysely';
import type { Cipher } from '../cipher.ts';
import type { Migrations } from '../migrations/migrate.ts';
import { SessionState, type StepOutcome, type StepRequest } from '../session-state.ts';
import { LOCK_TIMEOUT_MS } from './connect.ts';
import type { SqliteFile } from './dialect.ts';
import { isBusy } from './locks.ts';

/** The formats of `open-sessions.db`. `leased_at` is when the step in progress last renewed its lease, or 0. */
export const STATE_MIGRATIONS: Migrations = {
  1: [
    `CREATE TABLE open_sessions (id TEXT PRIMARY KEY, key TEXT NOT NULL UNIQUE, heading TEXT NOT NULL,
      expires_at INTEGER NOT NULL, changes INTEGER NOT NULL, leased_at INTEGER NOT NULL)`,
    `CREATE TABLE session_changes (session_id TEXT NOT NULL, position INTEGER NOT NULL, body TEXT NOT NULL,
      PRIMARY KEY (session_id, position))`,
    `CREATE TRIGGER delete_changes AFTER DELETE ON open_sessions
      BEGIN DELETE FROM session_changes WHERE session_id = OLD.id; END`,
    'CREATE TABLE notes (key TEXT PRIMARY KEY, body TEXT NOT NULL, expires_at INTEGER NOT NULL)',
    'CREATE INDEX notes_by_expiry ON notes (expires_at)',
    'CREATE TABLE marks (key TEXT PRIMARY KEY) WITHOUT ROWID',
  ],
};

type OpenSession = { id: string; heading: string; changes: number };

/** A process that is killed in the middle of a step delays its session by at most this long. */
const LEASE_MS = 4000;
const LEASE_RETRY_MS = 3;

/** A lease from the future counts as over too, since it means that the clock was set back. */
const isLeaseOver = () => sql<boolean>`abs(${Date.now()} - leased_at) > ${LEASE_MS}`;

/** A step takes a lease on its session, because SQLite can lock only the whole file and a step may wait for a model. */
export class SqliteSessionState extends SessionState {
  protected override readonly initialColumns = { changes: 0, leased_at: 0 };

  constructor(
    private readonly file: SqliteFile,
    cipher: Cipher,
  ) {
    super(file.database(LOCK_TIMEOUT_MS), cipher);
  }

  async step({ key, minutes, appliedCount, run }: StepRequest): Promise<StepOutcome> {
    const session = await this.takeLease(key);
    if (!session) return 'not-open';
    const { id } = session;
    const applied = appliedCount(id);
    const renewal = setInterval(() => this.setLease(id, Date.now()), LEASE_MS / 4);
    try {
      const changes = await this.readChanges(this.database, id, applied, session.changes - applied);
      const change = await run(this.cipher.decrypt(id, session.heading), changes);
      const position = await this.finishStep(id, change, minutes);
      return position === undefined ? 'ended' : position === session.changes ? 'stored' : 'overtaken';
    } catch (error) {
      void this.setLease(id, 0);
      throw error;
    } finally {
      clearInterval(renewal);
    }
  }

  /** Syncs the write-ahead log. SQLite's own setting would wait for the disk at every step, and on this thread. */
  override async flushToDisk(): Promise<void> {
    const log = await open(`${this.file.path}-wal`, 'r+');
    await log.datasync().finally(() => log.close());
  }

  protected fromNow(minutes: number): Expression<number> {
    return sql.val(Math.ceil(Date.now() + minutes * 60_000));
  }

  protected isKeyIn(keys: string[]): Expression<boolean> {
    return sql`key IN (SELECT value FROM json_each(${JSON.stringify(keys)}))`;
  }

  protected override deleteExpiredSessions() {
    return super.deleteExpiredSessions().where(isLeaseOver());
  }

  /** Waits for another process's step. Returns undefined if no session is open under `key`. */
  private async takeLease(key: string): Promise<OpenSession | undefined> {
    const isOpen = () => sql`key = ${key} AND ${this.isUnexpired()}`;
    const read = () => this.firstRow(sql`SELECT * FROM open_sessions WHERE ${isOpen()}`);
    try {
      for (; ; await sleep(LEASE_RETRY_MS)) {
        const session = await this.firstRow(sql`UPDATE open_sessions SET leased_at = ${Date.now()}
          WHERE ${isOpen()} AND ${isLeaseOver()} RETURNING id, heading, changes`);
        if (session || !(await read())) return session;
      }
    } catch (error) {
      if (isBusy(Object(error).cause)) throw error;
      // On a full disk the step cannot be stored, but it can still say why a call is held.
      return read();
    }
  }

  /** A failure is ignored, since a lease that cannot be renewed or released runs out by itself. */
  private async setLease(id: string, time: number): Promise<void> {
    const update = sql`UPDATE open_sessions SET leased_at = ${time} WHERE id = ${id} AND leased_at > 0`;
    await update.execute(this.database).catch(() => {});
  }

  /** Stores the change and releases the lease. Returns the number of earlier changes, or undefined if the session ended. */
  private finishStep(id: string, change: string | undefined, minutes: number): Promise<number | undefined> {
    const added = change === undefined ? 0 : 1;
    const update = sql`UPDATE open_sessions SET expires_at = ${this.fromNow(minutes)}, leased_at = 0,
      changes = changes + ${added} WHERE id = ${id} RETURNING changes`;
    return this.database.transaction().execute(async (transaction) => {
      const session = await this.firstRow(update, transaction);
      if (session && change !== undefined)
        await this.insertChange(transaction, id, session.changes - 1, change);
      return session && session.changes - added;
    });
  }

  private async firstRow(query: RawBuilder<unknown>, database = this.database) {
    return (await query.execute(database)).rows[0] as OpenSession | undefined;
  }
}
