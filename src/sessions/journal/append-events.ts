import type { Kysely } from 'kysely';
import { inBatches, type Store, type Tables } from '../../store/index.ts';
import { distinct } from '../../util/index.ts';
import type { RecordedEvent } from '../recorded-events.ts';
import type { SessionRecord } from '../session-header.ts';
import { eventToJson } from './event-json.ts';
import { deleteStrayParts, type EntryRow, LARGE, requireParts, toRows } from './large-events.ts';

export interface PendingEvent {
  event: RecordedEvent;
  /** Lets `hasDigest` find the event in any session. */
  digest?: string;
  /** An earlier attempt may have stored the event, so `append` looks for it first. */
  isRetry?: boolean;
}

export type SessionEvents = { session: SessionRecord; events: PendingEvent[] };

/** A row on its way to the store, or only its session's record. */
type Insertion = { session: SessionRecord; row?: EntryRow; pending?: PendingEvent };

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

async function insert(transaction: Kysely<Tables>, insertions: Insertion[]): Promise<void> {
  for (const session of distinct(insertions.map((insertion) => insertion.session))) {
    const sessionRow = { active_at: session.activeAt, body: JSON.stringify(session) };
    await transaction
      .insertInto('sessions')
      .values({ id: session.id, ...sessionRow })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(sessionRow))
      .execute();
  }
  const rows: EntryRow[] = [];
  for (const { session, row, pending } of insertions)
    if (row && !(pending?.isRetry && (await isStored(transaction, session.id, pending)))) rows.push(row);
  if (rows.length > 0) await transaction.insertInto('entries').values(rows).execute();
  for (const row of rows) if (row.type === LARGE) await requireParts(transaction, row);
}

/** Stores the events in order, in short transactions. If it rejects, some of them may be stored. */
export async function appendEvents(
  { database, exclusiveTransaction }: Store,
  batch: SessionEvents[],
  onCommit: () => void,
): Promise<void> {
  const insertions: Insertion[] = [];
  for (const { session, events } of batch) {
    if (events.length === 0) insertions.push({ session });
    for (const pending of events) {
      const { parts, row } = toRows(session.id, eventToJson(pending.event), pending.digest);
      if (parts.length > 0 && pending.isRetry) {
        await deleteStrayParts(database, session.id);
        if (await isStored(database, session.id, pending)) continue;
      }
      insertions.push(...parts.map((part) => ({ session, row: part })), { session, row, pending });
    }
  }
  // Writers take turns. Otherwise a reader who follows the positions could skip one that is not yet committed.
  const write = (some: Insertion[]) =>
    exclusiveTransaction('journal', (transaction) => insert(transaction, some)).then(onCommit);
  await inBatches(insertions, ({ row }) => row?.body.length ?? 0, write);
}
