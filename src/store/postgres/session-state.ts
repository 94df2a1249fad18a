import { type Kysely, type RawBuilder, sql } from 'kysely';
import type { SharedState } from '../../sessions/records.ts';
import { chunked } from '../../util/index.ts';
import { marksIn } from '../session-state.ts';
import type { Sealer } from '../cipher.ts';
import type { ClusterTables } from './tables.ts';

const ROWS_AT_ONCE = 500;
const NOW = sql<Date>`now()`;
const after = (minutes: number): RawBuilder<Date> => sql`now() + make_interval(secs => ${minutes * 60})`;

/**
 * A step keeps its session's row locked, and meanwhile uses the rest of the store. So it has connections of its own,
 * in `steps`: in one pool, steps could take them all and wait for each other.
 */
export function sharedStateIn(
  database: Kysely<ClusterTables>,
  steps: Kysely<ClusterTables>,
  { seal, open }: Sealer,
): SharedState {
  return {
    ...marksIn(database),

    async findSession(key) {
      const query = database.selectFrom('open_sessions').select('id').where('key', '=', key);
      return (await query.where('expires_at', '>', NOW).executeTakeFirst())?.id;
    },

    async openSession(key, heading, minutes) {
      await database
        .deleteFrom('open_sessions')
        .where('key', '=', key)
        .where('expires_at', '<=', NOW)
        .execute();
      const { id } = await database
        .insertInto('open_sessions')
        .values({
          id: heading.id,
          key,
          heading: seal(heading.id, JSON.stringify(heading)),
          expires_at: after(minutes),
        })
        .onConflict((conflict) => conflict.column('key').doUpdateSet({ expires_at: after(minutes) }))
        .returning('id')
        .executeTakeFirstOrThrow();
      return id;
    },

    step: (id, { known, minutes }, work) =>
      steps.transaction().execute(async (transaction) => {
        // A machine that vanishes in the middle of a step must not keep the session for long.
        await sql`SET LOCAL idle_in_transaction_session_timeout = '2min'`.execute(transaction);
        const session = await transaction
          .updateTable('open_sessions')
          .set({ expires_at: after(minutes) })
          .where('id', '=', id)
          .where('expires_at', '>', NOW)
          .returning('heading')
          .executeTakeFirst();
        if (!session) return 'ended';
        const rows = await transaction
          .selectFrom('session_changes')
          .select('body')
          .where('session_id', '=', id)
          .where('position', '>=', known)
          .orderBy('position')
          .execute();
        const changes = rows.map(({ body }, index) => open(`${id} ${known + index}`, body));
        const change = await work(JSON.parse(open(id, session.heading)), changes);
        const position = known + changes.length;
        if (change !== undefined) {
          const row = { session_id: id, position, body: seal(`${id} ${position}`, change) };
          await transaction.insertInto('session_changes').values(row).execute();
        }
        return 'stored';
      }),

    async setExpiry(key, minutes) {
      await database
        .updateTable('open_sessions')
        .where('key', '=', key)
        .where('expires_at', '>', NOW)
        .set({ expires_at: after(minutes) })
        .execute();
    },

    async closeSession(id) {
      await database.deleteFrom('open_sessions').where('id', '=', id).execute();
    },

    async keepNotes(notes, minutes) {
      const rows = [...notes].map(([key, text]) => ({
        key,
        body: seal(key, text),
        expires_at: after(minutes),
      }));
      for (const some of chunked(rows, ROWS_AT_ONCE))
        await database
          .insertInto('notes')
          .values(some)
          .onConflict((conflict) =>
            conflict
              .column('key')
              .doUpdateSet(({ ref }) => ({ body: ref('excluded.body'), expires_at: after(minutes) })),
          )
          .execute();
    },

    async notes(keys, minutes) {
      const rows = await database
        .updateTable('notes')
        .set({ expires_at: after(minutes) })
        .where('key', '=', sql<string>`any(${keys})`)
        .where('expires_at', '>', NOW)
        .returning(['key', 'body'])
        .execute();
      return new Map(rows.map(({ key, body }) => [key, open(key, body)]));
    },

    async prune() {
      for (const table of ['open_sessions', 'notes'] as const)
        await database.deleteFrom(table).where('expires_at', '<=', NOW).execute();
    },
  };
}
