import { type Kysely, sql } from 'kysely';
import { DEFAULT_KEEP_DAYS } from '../../config/index.ts';
import type { Store, Tables } from '../../store/index.ts';
import { chunked } from '../../util/index.ts';
import type { Retention, SessionRecord, SessionRetention } from '../records.ts';

const DAY = 86_400_000;
const SESSIONS_AT_ONCE = 100;

const isOwn = (session: SessionRecord, { channels, name }: Retention): boolean =>
  channels.includes(session.channel) && (name === undefined || name === session.name);

/** How long this process must leave a session exclusiveTransaction. Only its own setting is known to it, and what sessions record. */
function daysToKeep(session: SessionRecord, retention: Retention): number {
  const { channels, days = DEFAULT_KEEP_DAYS } = retention;
  if (!channels.includes(session.channel)) return Number.POSITIVE_INFINITY;
  return session.keepDays ?? (isOwn(session, retention) ? days : Math.max(days, DEFAULT_KEEP_DAYS));
}

async function* sessionsIn(database: Kysely<Tables>): AsyncGenerator<SessionRecord[]> {
  for (let after: string | undefined = ''; after !== undefined; ) {
    const rows: Tables['sessions'][] = await database
      .selectFrom('sessions')
      .selectAll()
      .where('id', '>', after)
      .orderBy('id')
      .limit(SESSIONS_AT_ONCE)
      .execute();
    yield rows.map(({ body, active_at }) => ({ ...JSON.parse(body), activeAt: active_at }));
    after = rows.at(-1)?.id;
    // SQLite never waits, and a server's guard answers from this same thread.
    await new Promise(setImmediate);
  }
}

/** Several processes share a store, and each has its own `--keep-days`. */
export function retentionIn({ database, exclusiveTransaction, bodyField }: Store): SessionRetention {
  async function remove(ids: string[]): Promise<void> {
    for (const some of chunked(ids, SESSIONS_AT_ONCE))
      await exclusiveTransaction('journal', async (transaction) => {
        await transaction.deleteFrom('entries').where('session_id', 'in', some).execute();
        await transaction.deleteFrom('sessions').where('id', 'in', some).execute();
        await transaction
          .deleteFrom('approvals')
          .where(bodyField('question', 'sessionId'), 'in', some)
          .where('expires_at', '<', Date.now())
          .execute();
      });
  }

  /** Records a longer time on the sessions that were stored before it was set, where other processes will see it. */
  async function extend(sessions: SessionRecord[], retention: Retention): Promise<void> {
    const { days } = retention;
    if (days === undefined) return;
    for (const session of sessions) {
      if (!isOwn(session, retention) || (session.keepDays ?? 0) >= days) continue;
      session.keepDays = days;
      await database
        .updateTable('sessions')
        .set({ body: JSON.stringify(session) })
        .where('id', '=', session.id)
        .where('active_at', '=', session.activeAt)
        .execute();
    }
  }

  return {
    remove,

    async apply(retention) {
      for await (const sessions of sessionsIn(database)) {
        await extend(sessions, retention);
        const old = sessions.filter((each) => Date.now() - each.activeAt > daysToKeep(each, retention) * DAY);
        await remove(old.map(({ id }) => id));
      }
      const leftOver = await database
        .selectFrom('approvals')
        .select('id')
        .where('expires_at', '<', Date.now() - DEFAULT_KEEP_DAYS * DAY)
        .where(
          sql`coalesce(${bodyField('question', 'sessionId')}, '')`,
          'not in',
          database.selectFrom('sessions').select('id'),
        )
        .execute();
      for (const some of chunked(
        leftOver.map(({ id }) => id),
        SESSIONS_AT_ONCE,
      ))
        await database.deleteFrom('approvals').where('id', 'in', some).execute();
    },
  };
}
