import { type RawBuilder, sql } from 'kysely';

import { createSealer } from '../cipher.ts';
import type { Store } from '../store.ts';
import type { Tables } from '../tables.ts';
import { checkKey, storedKey } from './key.ts';
import { advisoryLocks, lockNumber } from './locks.ts';
import { migrate } from './migrations.ts';
import { createQueue } from './queue/queue.ts';
import { Server } from './server.ts';
import { sharedStateIn } from './session-state.ts';
import type { ClusterTables } from './tables.ts';

const CONNECTIONS = 10;

/** PostgreSQL refuses to read JSON with a NUL or half a surrogate pair anywhere in it, so those become spaces. */
const READABLE_BODY = sql`regexp_replace(body, ${'\\\\u(0000|d[89a-f][0-9a-f]{2})'}, ${'\\\\u0020'}, 'g')::json`;
const bodyField = (...path: string[]): RawBuilder<unknown> => sql`${READABLE_BODY} #>> ${path}`;

async function backendOn(server: Server, givenKey: string | undefined): Promise<Store> {
  const pool = server.pool(CONNECTIONS);
  const database = server.database<Tables>(pool);
  const own = server.database<ClusterTables>(pool);
  await migrate(own, server.place);
  const key = givenKey ?? (await storedKey(own));
  const sealer = createSealer(key);
  return {
    engine: 'postgresql',
    place: server.place,
    database,
    patient: server.database<Tables>(pool, { isPatient: true }),
    locks: advisoryLocks(server, database),
    openState: async (key) =>
      sharedStateIn(own, server.database(server.pool(CONNECTIONS)), createSealer(key)),
    bodyField,
    alone: (name, work) =>
      database.transaction().execute(async (transaction) => {
        await sql`SELECT pg_advisory_xact_lock(${lockNumber(name)})`.execute(transaction);
        await work(transaction);
      }),
    cluster: {
      key,
      checkKey: () => checkKey(own, key),

      queue: createQueue({ server, sealer, database: server.database(pool, { isPatient: true }) }),
    },
    close: () => server.close(),
  };
}

/** Without a `key`, the database keeps one. */
export async function openPostgres(
  url: string,
  { key, log }: { key?: string; log(message: string): void },
): Promise<Store> {
  const server = new Server(url, log);
  return backendOn(server, key).catch(async (error) => {
    await server.close();
    throw error;
  });
}
