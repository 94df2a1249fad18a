import { type Kysely, sql } from 'kysely';
import type { Store, Tables } from '../../store/index.ts';
import { chunked } from '../../util/index.ts';
import type { Entry, HeldCall, JournalStore } from '../records.ts';

const ROWS_AT_ONCE = 16;

async function isStored(
  database: Kysely<Tables>,
  sessionId: string,
  { entry, digest = '' }: { entry: Entry; digest?: string },
): Promise<boolean> {
  const rows = await database
    .selectFrom('entries')
    .select(['session_id', 'body'])
    .where('digest', '=', digest)
    .execute();
  return rows.some((row) => row.session_id === sessionId && JSON.parse(row.body).at === entry.at);
}

export function journalIn({ database, bodyField, exclusiveTransaction, eraseOldRows }: Store): JournalStore {
  const verdict = sql`coalesce(${bodyField('decision', 'shadowVerdict')}, ${bodyField('decision', 'verdict')})`;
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
    if (live) query = query.where(bodyField('isPast'), 'is', null);
    if (held) query = query.where(verdict, '!=', 'allow');
    if (sessionId !== undefined) query = query.where('session_id', '=', sessionId);
    if (type !== undefined) query = query.where('type', '=', type);
    const rows = await (limit === undefined ? query : query.limit(limit)).execute();
    return rows.map((row) => ({ position: row.id, sessionId: row.session_id, entry: JSON.parse(row.body) }));
  };

  /** Whether it changed any entry. */
  async function rewriteRange(
    sessionId: string,
    change: (entry: Entry) => Entry,
    range: { after: number; before: number },
  ): Promise<boolean> {
    const rows = await database
      .selectFrom('entries')
      .select(['id', 'body'])
      .where('session_id', '=', sessionId)
      .where('id', '>', range.after)
      .where('id', '<', range.before)
      .execute();
    let isChanged = false;
    for (const { id, body: old } of rows) {
      const body = JSON.stringify(change(JSON.parse(old)));
      if (body === old) continue;
      isChanged = true;
      const { numUpdatedRows } = await database
        .updateTable('entries')
        .set({ body })
        .where('id', '=', id)
        .where('body', '=', old)
        .executeTakeFirst();
      // Another process has hidden a secret in it meanwhile, which must stay hidden.
      if (numUpdatedRows === 0n) await rewriteRange(sessionId, change, { after: id - 1, before: id + 1 });
    }
    return isChanged;
  }

  /** Whether it changed the approval. */
  async function rewriteApproval(id: string, change: (call: HeldCall) => HeldCall): Promise<boolean> {
    const row = await database.selectFrom('approvals').select('body').where('id', '=', id).executeTakeFirst();
    if (!row) return false;
    const old = JSON.parse(row.body);
    const body = JSON.stringify({ ...old, question: change(old.question) });
    if (body === row.body) return false;
    const { numUpdatedRows } = await database
      .updateTable('approvals')
      .set({ body })
      .where('id', '=', id)
      .where('body', '=', row.body)
      .executeTakeFirst();
    return numUpdatedRows > 0n || rewriteApproval(id, change);
  }

  return {
    entries,

    // One writer at a time, or a reader who follows the positions could pass one that is not yet committed.
    append: (batch) =>
      exclusiveTransaction('journal', async (transaction) => {
        for (const { session, entries } of batch) {
          const row = { active_at: session.activeAt, body: JSON.stringify(session) };
          await transaction
            .insertInto('sessions')
            .values({ id: session.id, ...row })
            .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
            .execute();
          const unstored: typeof entries = [];
          for (const each of entries)
            if (!each.isRetry || !(await isStored(transaction, session.id, each))) unstored.push(each);
          const rows = unstored.map(({ entry, digest = null }) => ({
            session_id: session.id,
            type: entry.type,
            digest,
            body: JSON.stringify(entry),
          }));
          for (const some of chunked(rows, ROWS_AT_ONCE))
            await transaction.insertInto('entries').values(some).execute();
        }
      }),

    async rewrite(sessionId, change, ranges = [{ after: 0, before: Number.MAX_SAFE_INTEGER }]) {
      let isChanged = false;
      for (const range of ranges) isChanged = (await rewriteRange(sessionId, change, range)) || isChanged;
      if (isChanged) await eraseOldRows?.();
    },

    async rewriteApprovals(ids, change) {
      let isChanged = false;
      for (const id of ids) isChanged = (await rewriteApproval(id, change)) || isChanged;
      if (isChanged) await eraseOldRows?.();
    },

    hasDigest: async (digest) =>
      (await database.selectFrom('entries').select('id').where('digest', '=', digest).limit(1).execute())
        .length > 0,

    sessions: async ({ limit = Number.MAX_SAFE_INTEGER, offset = 0 } = {}) =>
      parsed(await sessions.limit(limit).offset(offset).execute()),

    findSessions: async (id) =>
      /^[\da-f-]+$/.test(id) ? parsed(await sessions.where('id', 'like', `${id}%`).execute()) : [],
  };
}
