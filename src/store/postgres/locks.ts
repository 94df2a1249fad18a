import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Kysely, sql } from 'kysely';
import type pg from 'pg';
import { LockIsTaken, type Locks } from '../store.ts';
import type { Tables } from '../tables.ts';
import type { PostgresServer } from './server.ts';

const CHANNEL = 'mantlet_release';
const RELEASE_TIMEOUT_MS = 10_000;
/** With these settings, the server releases a lock half a minute after its machine has vanished. */
const KEEP_ALIVE =
  'SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3';

/** PostgreSQL identifies an advisory lock by a number. */
export const lockNumber = (name: string): number =>
  Number.parseInt(hash('sha256', `mantlet ${name}`).slice(0, 12), 16);

/** Each lock has a connection of its own, and is taken again when that connection is lost. */
export function advisoryLocks(server: PostgresServer, database: Kysely<Tables>): Locks {
  /** Returns the connection that holds the lock, or undefined if another process holds it. */
  async function hold(name: string, onReleaseRequest: () => void): Promise<pg.Client | undefined> {
    const client = await server.connect();
    client.on('notification', ({ payload }) => payload === name && onReleaseRequest());
    let isHeld = false;
    try {
      const { rows } = await server.withStorageErrors(async () => {
        await client.query(`${KEEP_ALIVE}; LISTEN ${CHANNEL}`);
        return client.query('SELECT pg_try_advisory_lock($1) AS held', [lockNumber(name)]);
      });
      isHeld = rows[0].held;
    } finally {
      if (!isHeld) await client.end();
    }
    return isHeld ? client : undefined;
  }

  async function isTaken(name: string): Promise<boolean> {
    const { rows } = await sql`
      SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
      WHERE locktype = 'advisory' AND datname = current_database()
        AND (classid::bigint << 32 | objid::bigint) = ${lockNumber(name)}`.execute(database);
    return rows.length > 0;
  }

  return {
    isTaken,

    async take(name, ifTaken) {
      const stop = new AbortController();
      const take = (): Promise<pg.Client | undefined> =>
        server.withRetries(() => hold(name, () => stop.abort()));
      let client = await take();
      if (!client) throw new LockIsTaken(ifTaken);
      let isReleased = false;

      async function takeAgain(): Promise<void> {
        if (isReleased) return;
        client = await take().catch(() => undefined);
        client?.once('end', takeAgain);
        if (isReleased) return client?.end();
        if (client) return;
        server.log(`The lock on ${name} was lost with the database's connection, so this process stops.`);
        stop.abort();
      }
      client.once('end', takeAgain);

      return {
        signal: stop.signal,
        async release() {
          isReleased = true;
          // A closed connection keeps its locks for a moment, so they are released first.
          await client?.query('SELECT pg_advisory_unlock_all()').catch(() => {});
          await client?.end();
        },
      };
    },

    async askToRelease(name) {
      await sql`SELECT pg_notify(${CHANNEL}, ${name})`.execute(database);
      for (const deadline = Date.now() + RELEASE_TIMEOUT_MS; Date.now() < deadline && (await isTaken(name)); )
        await sleep(50);
    },
  };
}
