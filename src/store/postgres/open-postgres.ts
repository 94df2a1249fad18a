import { sql } from 'kysely';
import { createCipher } from '../cipher.ts';
import { migrate } from '../migrations/migrate.ts';
import type { Store } from '../store.ts';
import type { Tables } from '../tables.ts';
import { checkKey, storedKey } from './key.ts';
import { advisoryLocks, lockNumber } from './locks.ts';
import { POSTGRES_MIGRATIONS, POSTGRES_VERSION } from './migrations.ts';
import { QueueClient } from './queue/client.ts';
import { PostgresServer } from './server.ts';
import { PostgresSessionState } from './session-state.ts';

/** PostgreSQL refuses to parse JSON that has a NUL or half a surrogate pair anywhere, so those become spaces. */
const READABLE_BODY = sql`regexp_replace(body, ${'\\\\u(0000|d[89a-f][0-9a-f]{2})'}, ${'\\\\u0020'}, 'g')::json`;

async function storeOn(server: PostgresServer, givenKey: string | undefined): Promise<Store> {
  const pool = server.pool();
  await migrate(server.database(pool), server.location, POSTGRES_VERSION, POSTGRES_MIGRATIONS);
  const database = server.database<Tables>(pool);
  const retryingDatabase = server.database<Tables>(pool, { retries: true });
  const key = givenKey ?? (await storedKey(server.database(pool)));
  return {
    engine: 'postgresql',
    location: server.location,
    database,
    retryingDatabase,
    locks: advisoryLocks(server, database),
    openState: async (key) => new PostgresSessionState(server, pool, createCipher(key)),
    bodyField: (...path) => sql`${READABLE_BODY} #>> ${path}`,
    exclusiveTransaction: (name, work) =>
      database.transaction().execute(async (transaction) => {
        await sql`SELECT pg_advisory_xact_lock(${lockNumber(name)})`.execute(transaction);
        await work(transaction);
      }),
    exclusiveCondition: (name) => sql`(SELECT true FROM pg_advisory_xact_lock(${lockNumber(name)}))`,
    cluster: {
      key,
      checkKey: () => checkKey(server.database(pool), key),
      queue: new QueueClient(server, retryingDatabase, createCipher(key)),
    },
    close: () => server.close(),
  };
}

/** Without a `key`, the database generates and stores one. */
export async function openPostgres(
  url: string,
  key: string | undefined,
  log: (message: string) => void,
): Promise<Store> {
  const server = new PostgresServer(url, log);
  return storeOn(server, key).catch(async (error) => {
    await server.close();
    throw error;
  });
}
