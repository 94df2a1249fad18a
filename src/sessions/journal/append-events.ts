import { type Kysely, type QueryCreator, sql } from 'kysely';
import { inBatches, PART_LENGTH, type Store, type Tables } from '../../store/index.ts';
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

function upsertSessions(database: QueryCreator<Tables>, insertions: Insertion[]) {
  const sessions = new Map(insertions.map(({ session }) => [session.id, session]));
  const rows = [...sessions].map(([id, session]) => ({
    id,
    active_at: session.activeAt,
    body: JSON.stringify(session),
  }));
  const changes = { active_at: sql<number>`excluded.active_at`, body: sql<string>`excluded.body` };
  return database
    .insertInto('sessions')
    .values(rows)
    .onConflict((conflict) => conflict.column('id').doUpdateSet(changes));
}

/** Writers take turns. Otherwise a reader who follows the positions could skip one that is not yet committed. */
async function insert(store: Store, insertions: Insertion[]): Promise<void> {
  const { database, exclusiveCondition, exclusiveTransaction } = store;
  for (const { row } of insertions) if (row?.type === LARGE) await requireParts(database, row);
  const rows = insertions.flatMap(({ row }) => row ?? []);
  if (exclusiveCondition && rows.length > 0 && !insertions.some(({ pending }) => pending?.isRetry)) {
    const values = rows.map((row) => sql`(${row.session_id}, ${row.type}, ${row.digest}, ${row.body})`);
    await database
      .with('upserted', (creator) => upsertSessions(creator, insertions).returning('id'))
      .insertInto('entries')
      .columns(['session_id', 'type', 'digest', 'body'])
      .expression(
        sql`SELECT * FROM (VALUES ${sql.join(values)}) AS given WHERE ${exclusiveCondition('journal')}`,
      )
      .execute();
    return;
  }
  await exclusiveTransaction('journal', async (transaction) => {
    await upsertSessions(transaction, insertions).execute();
    const unstored: EntryRow[] = [];
    for (const { session, row, pending } of insertions)
      if (row && !(pending?.isRetry && (await isStored(transaction, session.id, pending))))
        unstored.push(row);
    if (unstored.length > 0) await transaction.insertInto('entries').values(unstored).execute();
  });
}

/** Stores the events in order, in short transactions. If it rejects, some of them may be stored. */
export async function appendEvents(
  store: Store,
  batch: SessionEvents[],
  onCommit: () => void,
): Promise<void> {
  const { database } = store;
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
  // A large event counts as a whole batch, so that its parts are committed before it.
  const sizeOf = ({ row }: Insertion): number =>
    row?.type === LARGE ? PART_LENGTH : (row?.body.length ?? 0);
  await inBatches(insertions, sizeOf, (some) => insert(store, some).then(onCommit));
}
