import { type Expression, sql } from 'kysely';
import type { Store } from '../../store/index.ts';
import type { Redactor } from '../../util/secrets/index.ts';
import type { HeldCall } from '../approvals/approval.ts';
import type { RecordedEvent } from '../recorded-events.ts';
import type { SessionRecord } from '../session-header.ts';
import { appendEvents, type PendingEvent, type SessionEvents } from './append-events.ts';
import { eventFromJson, eventToJson } from './event-json.ts';
import { deleteStrayParts, LARGE, PART, readBody, storeParts } from './large-events.ts';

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

/** The stored sessions and their events. An event's position grows across all sessions. */
export class JournalStore {
  /** How many transactions of `append` have ended, which shows that a long write is not stuck. */
  commits = 0;

  constructor(private readonly store: Store) {}

  append(batch: SessionEvents[]): Promise<void> {
    return appendEvents(this.store, batch, () => this.commits++);
  }

  async events(filter: EventFilter): Promise<StoredEvent[]> {
    const { database, bodyField } = this.store;
    const verdict = sql`coalesce(${bodyField('decision', 'shadowVerdict')}, ${bodyField('decision', 'verdict')})`;
    let query = database
      .selectFrom('entries')
      .selectAll()
      .where('id', '>', filter.after ?? 0);
    query = filter.callsOnly ? query.where('type', '=', 'call') : query.where('type', '!=', PART);
    if (filter.before !== undefined) query = query.where('id', '<', filter.before);
    if (filter.live) query = query.where(bodyField('isPast'), 'is', null);
    if (filter.held) query = query.where(verdict, '!=', 'allow');
    if (filter.sessionId !== undefined) query = query.where('session_id', '=', filter.sessionId);
    if (filter.limit !== undefined) query = query.limit(filter.limit);
    const rows = await query.orderBy('id', filter.newestFirst ? 'desc' : 'asc').execute();
    const events: StoredEvent[] = [];
    for (const row of rows) {
      const body = row.type === LARGE ? await readBody(database, row) : row.body;
      if (body === undefined) continue;
      events.push({ position: row.id, sessionId: row.session_id, event: eventFromJson(JSON.parse(body)) });
    }
    return events;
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

  /** Changes the session's events between the two positions of each range, and deletes what is left of older ones. */
  async rewriteEvents(
    sessionId: string,
    ranges: { after: number; before: number }[],
    change: (event: RecordedEvent) => RecordedEvent,
  ): Promise<void> {
    const { database, eraseOldRows } = this.store;
    const conditions = ranges.map(
      ({ after, before }) =>
        sql<boolean>`session_id = ${sessionId} AND id > ${after} AND id < ${before} AND type != ${PART}`,
    );
    const isChanged = await this.rewrite('entries', conditions, async (stored) => {
      const { type } = stored;
      const body = type === LARGE ? await readBody(database, stored) : stored.body;
      if (body === undefined) return stored.body;
      const json = eventToJson(change(eventFromJson(JSON.parse(body))));
      const changed = JSON.stringify(json);
      if (changed === body) return stored.body;
      return type === LARGE ? storeParts(database, sessionId, json, changed) : changed;
    });
    // A process that was killed may have left parts too, which no change would reach.
    const hadStrays = await deleteStrayParts(database, sessionId);
    if (isChanged || hadStrays) await eraseOldRows?.();
  }

  /** Changes the held call that each of these approvals shows. */
  async rewriteApprovals(ids: string[], change: (call: HeldCall) => HeldCall): Promise<void> {
    const conditions = ids.map((id) => sql<boolean>`id = ${id}`);
    const isChanged = await this.rewrite('approvals', conditions, ({ body }) => {
      const stored = JSON.parse(body);
      return JSON.stringify({ ...stored, question: change(stored.question) });
    });
    if (isChanged) await this.store.eraseOldRows?.();
  }

  /** `change` gives a row's new body. Returns whether any differed. */
  private async rewrite(
    table: 'entries' | 'approvals',
    conditions: Expression<boolean>[],
    change: (row: { id: number | string; type?: string; body: string }) => string | Promise<string>,
  ): Promise<boolean> {
    const { database } = this.store;
    let isChanged = false;
    for (const condition of conditions) {
      for (const row of await database.selectFrom(table).selectAll().where(condition).execute()) {
        const body = await change(row);
        if (body === row.body) continue;
        isChanged = true;
        const isRow = sql<boolean>`id = ${row.id}`;
        const update = database.updateTable(table).set({ body }).where(isRow).where('body', '=', row.body);
        // If another process has just hidden a secret in this row, it is read again so that the secret stays hidden.
        if ((await update.executeTakeFirst()).numUpdatedRows === 0n) conditions.push(isRow);
      }
    }
    return isChanged;
  }
}
