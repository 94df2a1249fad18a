import { type Expression, type Kysely, sql } from 'kysely';
import type { Store, Tables } from '../../store/index.ts';
import { chunked } from '../../util/index.ts';
import type { Redactor } from '../../util/secrets/index.ts';
import type { HeldCall } from '../approvals.ts';
import type { RecordedEvent } from '../recorded-events.ts';
import type { SessionRecord } from '../session-header.ts';
import { eventFromJson, eventToJson } from './event-json.ts';

export interface PendingEvent {
  event: RecordedEvent;
  /** Lets `hasDigest` find the event in any session. */
  digest?: string;
  /** An earlier attempt may have stored the event, so `append` looks for it first. */
  isRetry?: boolean;
}

/** One session's events on their way to the store. */
export interface JournalBuffer {
  session: SessionRecord;
  redactor: Redactor;
  /** An event is removed only once it is stored. */
  pending: PendingEvent[];
}

type StoredEvent = { position: number; sessionId: string; event: RecordedEvent };

interface EventFilter {
  sessionId?: string;
  callsOnly?: boolean;
  /** Selects the calls that were held, or that shadow mode would have held. */
  held?: boolean;
  /** Leaves out the calls that were only in a request's history. */
  live?: boolean;
  newestFirst?: boolean;
  after?: number;
  before?: number;
  limit?: number;
}

const ROWS_PER_INSERT = 16;

async function isStored(
  database: Kysely<Tables>,
  sessionId: string,
  { event, digest = '' }: PendingEvent,
): Promise<boolean> {
  const query = database.selectFrom('entries').select(['session_id', 'body']).where('digest', '=', digest);
  const { at } = eventToJson(event);
  return (await query.execute()).some(
    (row) => row.session_id === sessionId && JSON.parse(row.body).at === at,
  );
}

/** The stored sessions and their events. An event's position grows across all sessions. */
export class JournalStore {
  constructor(private readonly store: Store) {}

  /** Writers take turns. Otherwise a reader who follows the positions could skip one that is not yet committed. */
  append(batch: { session: SessionRecord; events: PendingEvent[] }[]): Promise<void> {
    return this.store.exclusiveTransaction('journal', async (transaction) => {
      for (const { session, events } of batch) {
        const sessionRow = { active_at: session.activeAt, body: JSON.stringify(session) };
        await transaction
          .insertInto('sessions')
          .values({ id: session.id, ...sessionRow })
          .onConflict((conflict) => conflict.column('id').doUpdateSet(sessionRow))
          .execute();
        const rows = [];
        for (const pending of events) {
          if (pending.isRetry && (await isStored(transaction, session.id, pending))) continue;
          const json = eventToJson(pending.event);
          const { digest = null } = pending;
          rows.push({ session_id: session.id, type: json.type, digest, body: JSON.stringify(json) });
        }
        for (const chunk of chunked(rows, ROWS_PER_INSERT))
          await transaction.insertInto('entries').values(chunk).execute();
      }
    });
  }

  async events(filter: EventFilter): Promise<StoredEvent[]> {
    const { database, bodyField } = this.store;
    const verdict = sql`coalesce(${bodyField('decision', 'shadowVerdict')}, ${bodyField('decision', 'verdict')})`;
    let query = database
      .selectFrom('entries')
      .selectAll()
      .where('id', '>', filter.after ?? 0);
    if (filter.before !== undefined) query = query.where('id', '<', filter.before);
    if (filter.live) query = query.where(bodyField('isPast'), 'is', null);
    if (filter.held) query = query.where(verdict, '!=', 'allow');
    if (filter.sessionId !== undefined) query = query.where('session_id', '=', filter.sessionId);
    if (filter.callsOnly) query = query.where('type', '=', 'call');
    if (filter.limit !== undefined) query = query.limit(filter.limit);
    const rows = await query.orderBy('id', filter.newestFirst ? 'desc' : 'asc').execute();
    return rows.map((row) => ({
      position: row.id,
      sessionId: row.session_id,
      event: eventFromJson(JSON.parse(row.body)),
    }));
  }

  async hasDigest(digest: string): Promise<boolean> {
    const query = this.store.database.selectFrom('entries').select('id').where('digest', '=', digest);
    return (await query.limit(1).execute()).length > 0;
  }

  /** The session's approvals that a person refused, including those that have expired since. */
  async refusedApprovalIds(sessionId: string): Promise<string[]> {
    const { database, bodyField } = this.store;
    const refused = database.selectFrom('approvals').select('id').where('state', '=', 'refused');
    const rows = await refused.where(bodyField('question', 'sessionId'), '=', sessionId).execute();
    return rows.map(({ id }) => id);
  }

  /** Lists the most recently active sessions first. `prefix` is an id or the start of one. */
  async sessions(
    filter: { prefix?: string; limit?: number; offset?: number } = {},
  ): Promise<SessionRecord[]> {
    const { prefix, limit = Number.MAX_SAFE_INTEGER, offset = 0 } = filter;
    if (prefix !== undefined && !/^[\da-f-]+$/.test(prefix)) return [];
    let query = this.store.database.selectFrom('sessions').select('body').orderBy('active_at', 'desc');
    if (prefix !== undefined) query = query.where('id', 'like', `${prefix}%`);
    return (await query.limit(limit).offset(offset).execute()).map(({ body }) => JSON.parse(body));
  }

  /** Changes the session's events between the two positions of each range. */
  rewriteEvents(
    sessionId: string,
    ranges: { after: number; before: number }[],
    change: (event: RecordedEvent) => RecordedEvent,
  ): Promise<void> {
    const conditions = ranges.map(
      ({ after, before }) => sql<boolean>`session_id = ${sessionId} AND id > ${after} AND id < ${before}`,
    );
    return this.rewrite('entries', conditions, (body) =>
      eventToJson(change(eventFromJson(JSON.parse(body)))),
    );
  }

  /** Changes the held call that each of these approvals shows. */
  rewriteApprovals(ids: string[], change: (call: HeldCall) => HeldCall): Promise<void> {
    const conditions = ids.map((id) => sql<boolean>`id = ${id}`);
    return this.rewrite('approvals', conditions, (body) => {
      const stored = JSON.parse(body);
      return { ...stored, question: change(stored.question) };
    });
  }

  private async rewrite(
    table: 'entries' | 'approvals',
    conditions: Expression<boolean>[],
    change: (body: string) => object,
  ): Promise<void> {
    const { database, eraseOldRows } = this.store;
    let isChanged = false;
    for (const condition of conditions) {
      for (const row of await database.selectFrom(table).select(['id', 'body']).where(condition).execute()) {
        const body = JSON.stringify(change(row.body));
        if (body === row.body) continue;
        isChanged = true;
        const isRow = sql<boolean>`id = ${row.id}`;
        const update = database.updateTable(table).set({ body }).where(isRow).where('body', '=', row.body);
        // If another process has just hidden a secret in this row, it is read again so that the secret stays hidden.
        if ((await update.executeTakeFirst()).numUpdatedRows === 0n) conditions.push(isRow);
      }
    }
    if (isChanged) await eraseOldRows?.();
  }
}
