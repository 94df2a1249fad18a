import { randomUUID } from 'node:crypto';
import { open } from 'node:fs/promises';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { type Expression, type RawBuilder, sql } from 'kysely';
import type { Cipher } from '../cipher.ts';
import type { Migrations } from '../migrations/migrate.ts';
import { SessionState, type SizeCheck, type StepOutcome, type StepRequest } from '../session-state.ts';
import {
  deleteInBatches,
  fromParts,
  letOthersWrite,
  PART_LENGTH,
  partsReference,
  readPartsReference,
  toParts,
} from '../short-writes.ts';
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

/** Begins the id and the key of a session that has ended, until its changes are deleted. */
const ENDED = 'ended ';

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

  async step({ key, minutes, appliedCount, checkSize, run }: StepRequest): Promise<StepOutcome> {
    const session = await this.takeLease(key);
    if (!session) return 'not-open';
    const { id } = session;
    const applied = appliedCount(id);
    const renewal = setInterval(() => this.setLease(id, Date.now()), LEASE_MS / 4);
    try {
      const range = { from: applied, count: session.changes - applied, checkSize };
      const changes = await this.withParts(await this.readChanges(this.database, id, range), checkSize);
      const change = await run(this.cipher.decrypt(id, session.heading), changes);
      const position = await this.finishStep(id, change && (await this.storeParts(id, change)), minutes);
      if (position !== undefined) return position === session.changes ? 'stored' : 'overtaken';
      await this.deleteChanges(id);
      return 'ended';
    } catch (error) {
      void this.setLease(id, 0);
      throw error;
    } finally {
      clearInterval(renewal);
    }
  }

  override async closeSession(id: string): Promise<void> {
    await super.closeSession(id);
    await this.deleteEnded(id);
  }

  override async deleteExpired(): Promise<void> {
    await super.deleteExpired();
    const ended = this.database.selectFrom('open_sessions').select('id').where('id', 'like', `${ENDED}%`);
    for (const { id } of await ended.execute()) {
      await this.deleteEnded(id.slice(ENDED.length));
      await setImmediate();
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

  protected override hasExpired(): Expression<boolean> {
    return sql`${super.hasExpired()} AND ${isLeaseOver()}`;
  }

  /** Only renames them, since deleting a row deletes all its changes in one transaction. */
  protected override async endSessions(condition: Expression<boolean>): Promise<void> {
    const name = sql<string>`${ENDED} || id`;
    const update = this.database.updateTable('open_sessions').set({ id: name, key: name, expires_at: 0 });
    await update.where(condition).where('id', 'not like', `${ENDED}%`).execute();
  }

  private async deleteEnded(id: string): Promise<void> {
    await this.deleteChanges(id);
    await this.database.deleteFrom('open_sessions').where('id', '=', `${ENDED}${id}`).execute();
  }

  /** Deletes the parts too, whose names are the id, a space and more. */
  private deleteChanges(id: string): Promise<void> {
    const isOwn = sql<boolean>`session_id >= ${id} AND session_id < ${`${id}!`}`;
    return deleteInBatches(this.database, { table: 'session_changes', key: 'rowid' }, isOwn);
  }

  /** Returns a short change as it is, and otherwise a reference to its parts. */
  private async storeParts(id: string, change: string): Promise<string> {
    if (change.length <= PART_LENGTH) return change;
    const name = `${id} ${randomUUID()}`;
    let position = 0;
    try {
      for (const part of toParts(change)) {
        await this.insertChange(this.database, name, position++, part);
        await letOthersWrite();
      }
    } catch (error) {
      // They may be what has filled the disk.
      await this.deleteChanges(name).catch(() => {});
      throw error;
    }
    return partsReference(name, change);
  }

  private async withParts(changes: string[], checkSize?: SizeCheck): Promise<string[]> {
    let bytes = 0;
    for (const [index, change] of changes.entries()) {
      const parts = readPartsReference(change);
      if (!parts) continue;
      bytes += parts.count * PART_LENGTH;
      checkSize?.(bytes);
      const range = { from: 0, count: parts.count };
      changes[index] = fromParts(await this.readChanges(this.database, parts.name, range));
    }
    return changes;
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
