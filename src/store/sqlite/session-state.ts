import { open as openHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Kysely, sql } from 'kysely';
import type { SharedState } from '../../sessions/records.ts';
import { type MarkTables, marksIn } from '../session-state.ts';
import { createSealer, type Sealer } from '../cipher.ts';
import { LOCK_WAIT, OPEN_SESSIONS_FILE, openFile } from './connect.ts';
import type { SqliteFile } from './dialect.ts';
import { isBusy } from './locks.ts';
import { migrate } from './migrations.ts';

/** A `heading` or `body` is encrypted. */
interface StateTables extends MarkTables {
  open_sessions: {
    id: string;
    key: string;
    heading: string;
    expires_at: number;
    changes: number;
    /** When the step in progress last renewed its lease, or 0. */
    leased_at: number;
  };
  session_changes: { session_id: string; position: number; body: string };
  notes: { key: string; body: string; expires_at: number };
}

const MIGRATIONS = [
  [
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
];

/** In milliseconds. A process that is killed in the middle of a step delays its session by no more than a lease. */
const LEASE = 4000;
const RETRY = 3;

/** A lease from the future means that the clock was set back. */
const isFree = () => sql<boolean>`abs(${Date.now()} - leased_at) > ${LEASE}`;

const after = (minutes: number): number => Math.ceil(Date.now() + minutes * 60_000);

function stateIn(database: Kysely<StateTables>, { seal, open }: Sealer): SharedState {
  /** Gives the position of the change. It is later than expected if the lease ran out and another process stored one. */
  const append = (id: string, change: string, minutes: number): Promise<number | undefined> =>
    database.transaction().execute(async (transaction) => {
      const session = await transaction
        .updateTable('open_sessions')
        .set((row) => ({ expires_at: after(minutes), changes: row('changes', '+', 1), leased_at: 0 }))
        .where('id', '=', id)
        .returning('changes')
        .executeTakeFirst();
      if (!session) return undefined;
      const position = session.changes - 1;
      const body = seal(`${id} ${position}`, change);
      await transaction.insertInto('session_changes').values({ session_id: id, position, body }).execute();
      return position;
    });

  async function changesOf(id: string, from: number, to: number): Promise<string[]> {
    if (from === to) return [];
    const rows = await database
      .selectFrom('session_changes')
      .select('body')
      .where('session_id', '=', id)
      .where('position', '>=', from)
      .orderBy('position')
      .execute();
    // A row that is missing fails to decrypt, as a changed one does.
    return Array.from({ length: to - from }, (_, index) =>
      open(`${id} ${from + index}`, rows[index]?.body ?? ''),
    );
  }

  const unexpired = () => database.selectFrom('open_sessions').where('expires_at', '>', Date.now());
  const expired = () =>
    database.deleteFrom('open_sessions').where('expires_at', '<=', Date.now()).where(isFree());
  const update = (id: string) => database.updateTable('open_sessions').where('id', '=', id);

  /** Waits for another process's step. SQLite can lock only the whole file, and a step may wait for a model. */
  async function takeLease(id: string): Promise<{ heading: string; changes: number } | undefined> {
    const read = () => unexpired().select(['heading', 'changes']).where('id', '=', id).executeTakeFirst();
    try {
      for (; ; await sleep(RETRY)) {
        const session = await update(id)
          .where('expires_at', '>', Date.now())
          .where(isFree())
          .set({ leased_at: Date.now() })
          .returning(['heading', 'changes'])
          .executeTakeFirst();
        if (session || !(await read())) return session;
      }
    } catch (error) {
      if (isBusy(Object(error).cause)) throw error;
      // On a full disk the step cannot be stored, but it can still say why a call is held.
      return read();
    }
  }

  return {
    ...marksIn(database),

    findSession: async (key) =>
      (await unexpired().select('id').where('key', '=', key).executeTakeFirst())?.id,

    async openSession(key, heading, minutes) {
      await expired().where('key', '=', key).execute();
      const expires_at = after(minutes);
      const { id } = await database
        .insertInto('open_sessions')
        .values({
          id: heading.id,
          key,
          heading: seal(heading.id, JSON.stringify(heading)),
          expires_at,
          changes: 0,
          leased_at: 0,
        })
        .onConflict((conflict) => conflict.column('key').doUpdateSet({ expires_at }))
        .returning('id')
        .executeTakeFirstOrThrow();
      return id;
    },

    async step(id, { known, minutes }, work) {
      const session = await takeLease(id);
      if (!session) return 'ended';
      // A lease that cannot be renewed or given back runs out by itself.
      const setLease = (leased_at: number) =>
        update(id)
          .where('leased_at', '>', 0)
          .set({ leased_at })
          .execute()
          .catch(() => {});
      const renewal = setInterval(() => setLease(Date.now()), LEASE / 4);
      try {
        const changes = await changesOf(id, known, session.changes);
        const change = await work(JSON.parse(open(id, session.heading)), changes);
        if (change === undefined) {
          await update(id)
            .set({ expires_at: after(minutes), leased_at: 0 })
            .execute();
          return 'stored';
        }
        const position = await append(id, change, minutes);
        return position === undefined ? 'ended' : position === session.changes ? 'stored' : 'overtaken';
      } catch (error) {
        void setLease(0);
        throw error;
      } finally {
        clearInterval(renewal);
      }
    },

    async setExpiry(key, minutes) {
      await database
        .updateTable('open_sessions')
        .where('key', '=', key)
        .where('expires_at', '>', Date.now())
        .set({ expires_at: after(minutes) })
        .execute();
    },

    async closeSession(id) {
      await database.deleteFrom('open_sessions').where('id', '=', id).execute();
    },

    keepNotes: (notes, minutes) =>
      database.transaction().execute(async (transaction) => {
        for (const [key, text] of notes) {
          const row = { key, body: seal(key, text), expires_at: after(minutes) };
          await transaction.replaceInto('notes').values(row).execute();
        }
      }),

    // It reads first, so that a request that finds none, as most do, never waits for a lock.
    async notes(keys, minutes) {
      const isWanted = sql<boolean>`key IN (SELECT value FROM json_each(${JSON.stringify(keys)})) AND expires_at > ${Date.now()}`;
      const rows = await database.selectFrom('notes').select(['key', 'body']).where(isWanted).execute();
      if (rows.length > 0)
        await database
          .updateTable('notes')
          .set({ expires_at: after(minutes) })
          .where(isWanted)
          .execute();
      return new Map(rows.map(({ key, body }) => [key, open(key, body)]));
    },

    async prune() {
      await expired().execute();
      await database.deleteFrom('notes').where('expires_at', '<=', Date.now()).execute();
    },
  };
}

/** SQLite's own setting would wait for the disk at every step, and on this thread. It keeps no lock on the log. */
async function flushLog(path: string): Promise<void> {
  const log = await openHandle(`${path}-wal`, 'r+');
  await log.datasync().finally(() => log.close());
}

/** In a file of its own, so that no verdict waits for a run's writes, or for another program's lock on the store. */
export async function openSessionState(
  home: string,
  key: string,
): Promise<{ file: SqliteFile; state: SharedState }> {
  const path = join(home, OPEN_SESSIONS_FILE);
  const file = await openFile(path, (opened) => migrate(opened.database(LOCK_WAIT), path, MIGRATIONS));
  const state = stateIn(file.database(LOCK_WAIT), createSealer(key));
  return { file, state: { ...state, flushToDisk: () => flushLog(path) } };
}
