import { setImmediate } from 'node:timers/promises';
import { sql } from 'kysely';
import { DEFAULT_KEEP_DAYS } from '../../config/index.ts';
import { deleteInBatches, type Store, type Tables } from '../../store/index.ts';
import { chunked } from '../../util/index.ts';
import type { Channel, SessionRecord } from '../session-header.ts';

/** Which stored sessions belong to a process, and how long the user told it to keep them. */
export interface Retention {
  channels: Channel[];
  /** A proxy's sessions are named after its servers. */
  name?: string;
  days?: number;
}

const DAY_MS = 86_400_000;
const BATCH_SIZE = 100;

const isOwn = (session: SessionRecord, { channels, name }: Retention): boolean =>
  channels.includes(session.channel) && (name === undefined || name === session.name);

/** A process knows only its own setting and the one that a session records, so it is careful with others' sessions. */
function isTooOld(session: SessionRecord, retention: Retention): boolean {
  const { channels, days = DEFAULT_KEEP_DAYS } = retention;
  const keepDays = session.keepDays ?? (isOwn(session, retention) ? days : Math.max(days, DEFAULT_KEEP_DAYS));
  return channels.includes(session.channel) && Date.now() - session.activeAt > keepDays * DAY_MS;
}

export async function deleteSessions(
  { database, exclusiveTransaction, bodyField }: Store,
  ids: string[],
): Promise<void> {
  for (const batch of chunked(ids, BATCH_SIZE)) {
    const isInBatch = sql<boolean>`session_id IN (${sql.join(batch)})`;
    // A session that has lost some events is still listed, so a deletion that was cut short is finished later.
    await deleteInBatches(database, { table: 'entries', key: 'id' }, isInBatch);
    await exclusiveTransaction('journal', async (transaction) => {
      await transaction.deleteFrom('entries').where('session_id', 'in', batch).execute();
      await transaction.deleteFrom('sessions').where('id', 'in', batch).execute();
      await transaction
        .deleteFrom('approvals')
        .where(bodyField('question', 'sessionId'), 'in', batch)
        .where('expires_at', '<', Date.now())
        .execute();
    });
  }
}

/** Records a longer setting on a session that was stored before it was made, where other processes will see it. */
async function extend({ database }: Store, session: SessionRecord, retention: Retention): Promise<void> {
  const { days } = retention;
  if (days === undefined || !isOwn(session, retention) || (session.keepDays ?? 0) >= days) return;
  session.keepDays = days;
  const update = database.updateTable('sessions').set({ body: JSON.stringify(session) });
  await update.where('id', '=', session.id).where('active_at', '=', session.activeAt).execute();
}

/** Deletes the sessions that are too old, but none that another process on the store was told to keep. */
export async function applyRetention(store: Store, retention: Retention): Promise<void> {
  const { database, bodyField } = store;
  const batches = database.selectFrom('sessions').selectAll().orderBy('id').limit(BATCH_SIZE);
  // SQLite is synchronous and a server's guard runs on the same thread, so each batch yields to the event loop.
  for (let after: string | undefined = ''; after !== undefined; await setImmediate()) {
    const rows: Tables['sessions'][] = await batches.where('id', '>', after).execute();
    const sessions = rows.map(({ body, active_at }) => ({ ...JSON.parse(body), activeAt: active_at }));
    for (const session of sessions) await extend(store, session, retention);
    const oldIds = sessions.filter((session) => isTooOld(session, retention)).map(({ id }) => id);
    await deleteSessions(store, oldIds);
    after = rows.at(-1)?.id;
  }
  const sessionId = sql`coalesce(${bodyField('question', 'sessionId')}, '')`;
  const orphans = database
    .selectFrom('approvals')
    .select('id')
    .where('expires_at', '<', Date.now() - DEFAULT_KEEP_DAYS * DAY_MS)
    .where(sessionId, 'not in', database.selectFrom('sessions').select('id'));
  // Reading first spares the write lock, since there is usually nothing to delete.
  if (await orphans.limit(1).executeTakeFirst())
    await database.deleteFrom('approvals').where('id', 'in', orphans).execute();
}
