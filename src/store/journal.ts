import { type Kysely, sql } from 'kysely';
import type { JournalStore } from '../adapters/live/records.ts';
import type { Tables } from './migrations.ts';

export function journalIn(database: Kysely<Tables>): JournalStore {
  const sessions = database.selectFrom('sessions').select('body').orderBy('active_at', 'desc');
  const parsed = (rows: { body: string }[]) => rows.map(({ body }) => JSON.parse(body));

  const entries: JournalStore['entries'] = async ({
    sessionId,
    type,
    held,
    live,
    newestFirst,
    after = 0,
    before,
    limit,
  }) => {
    let query = database
      .selectFrom('entries')
      .selectAll()
      .where('id', '>', after)
      .orderBy('id', newestFirst ? 'desc' : 'asc');
    if (before !== undefined) query = query.where('id', '<', before);
    if (live) query = query.where(sql`body ->> '$.isPast'`, 'is', null);
    if (held)
      query = query.where(
        sql`coalesce(body ->> '$.decision.shadowVerdict', body ->> '$.decision.verdict')`,
        '!=',
        'allow',
      );
    if (sessionId !== undefined) query = query.where('session_id', '=', sessionId);
    if (type !== undefined) query = query.where('type', '=', type);
    const rows = await (limit === undefined ? query : query.limit(limit)).execute();
    return rows.map((row) => ({ position: row.id, sessionId: row.session_id, entry: JSON.parse(row.body) }));
  };

  return {
    entries,

    append: (batch) =>
      database.transaction().execute(async (transaction) => {
        for (const { session, entries } of batch) {
          const row = { active_at: session.activeAt, body: JSON.stringify(session) };
          await transaction
            .insertInto('sessions')
            .values({ id: session.id, ...row })
            .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
            .execute();
          for (const { entry, digest = null } of entries) {
            await transaction
              .insertInto('entries')
              .values({ session_id: session.id, type: entry.type, digest, body: JSON.stringify(entry) })
              .execute();
          }
        }
      }),

    async rewrite(sessionId, change) {
      const changed = (await entries({ sessionId })).flatMap(({ position, entry }) => {
        const body = JSON.stringify(change(entry));
        return body === JSON.stringify(entry) ? [] : { position, body };
      });
      if (changed.length === 0) return;
      for (const { position, body } of changed)
        await database.updateTable('entries').set({ body }).where('id', '=', position).execute();
      // The old text would otherwise linger in the log.
      await sql`PRAGMA wal_checkpoint(TRUNCATE)`.execute(database);
    },

    hasDigest: async (digest) =>
      (await database.selectFrom('entries').select('id').where('digest', '=', digest).limit(1).execute())
        .length > 0,

    sessions: async ({ limit = Number.MAX_SAFE_INTEGER, offset = 0 } = {}) =>
      parsed(await sessions.limit(limit).offset(offset).execute()),

    findSessions: async (id) =>
      /^[\da-f-]+$/.test(id) ? parsed(await sessions.where('id', 'like', `${id}%`).execute()) : [],

    async prune({ since, most }) {
      const newest = database.selectFrom('sessions').select('id').orderBy('active_at', 'desc').limit(most);
      const old = database
        .selectFrom('sessions')
        .select('id')
        .where((where) => where.or([where('active_at', '<', since), where('id', 'not in', newest)]));
      await database.transaction().execute(async (transaction) => {
        await transaction.deleteFrom('entries').where('session_id', 'in', old).execute();
        await transaction.deleteFrom('sessions').where('id', 'in', old).execute();
      });
    },
  };
}
