import { randomUUID } from 'node:crypto';
import { type Insertable, type Kysely, sql } from 'kysely';
import {
  deleteInBatches,
  fromParts,
  inBatches,
  PART_LENGTH,
  type Tables,
  toParts,
} from '../../store/index.ts';
import { StorageError } from '../../util/index.ts';
import type { EventJson } from './event-json.ts';

// A large event is several rows, so that no transaction is long: its parts, which have one name as their digest, and
// then a row that refers to them. The two types below are stored.

export const PART = 'part';
export const LARGE = 'large';

export type EntryRow = Insertable<Tables['entries']>;
type Rows = { parts: EntryRow[]; row: EntryRow };
type Reference = { at: EventJson['at']; parts: string; count: number };

function toLargeRows(session_id: string, { at }: EventJson, body: string, digest?: string): Rows {
  const name = randomUUID();
  const parts = [...toParts(body)].map((part) => ({ session_id, type: PART, digest: name, body: part }));
  const reference: Reference = { at, parts: name, count: parts.length };
  return { parts, row: { session_id, type: LARGE, digest: digest ?? null, body: JSON.stringify(reference) } };
}

/** A call is always one row, because queries read its fields. */
export function toRows(session_id: string, event: EventJson, digest?: string): Rows {
  const body = JSON.stringify(event);
  if (body.length > PART_LENGTH && event.type !== 'call') return toLargeRows(session_id, event, body, digest);
  return { parts: [], row: { session_id, type: event.type, digest: digest ?? null, body } };
}

const missingParts = (): StorageError => new StorageError('A part of a large event is not in the database.');

const partsNamed = (database: Kysely<Tables>, name: string) =>
  database.selectFrom('entries').where('digest', '=', name).orderBy('id');

/** Rejects if another process has taken the parts for strays while they were being written. */
export async function requireParts(database: Kysely<Tables>, row: EntryRow): Promise<void> {
  const { parts, count }: Reference = JSON.parse(row.body);
  if ((await partsNamed(database, parts).select('id').execute()).length !== count) throw missingParts();
}

/** Stores new parts for a large event whose JSON is `body`, and returns the body of the row that refers to them. */
export async function storeParts(
  database: Kysely<Tables>,
  sessionId: string,
  event: EventJson,
  body: string,
): Promise<string> {
  const { parts, row } = toLargeRows(sessionId, event, body);
  const insert = (batch: EntryRow[]) => database.insertInto('entries').values(batch).execute();
  await inBatches(parts, (part) => part.body.length, insert);
  await requireParts(database, row);
  return row.body;
}

/** The JSON of a large event, or undefined if it has just been deleted. */
export async function readBody(
  database: Kysely<Tables>,
  row: { id: number | string; body: string },
): Promise<string | undefined> {
  const { parts, count }: Reference = JSON.parse(row.body);
  const found = await partsNamed(database, parts).select('body').execute();
  if (found.length === count) return fromParts(found.map(({ body }) => body));
  // Another process may have hidden a secret in it, which replaces its parts.
  const now = database.selectFrom('entries').select(['id', 'body']).where('id', '=', Number(row.id));
  const current = await now.executeTakeFirst();
  if (current?.body === row.body) throw missingParts();
  return current && readBody(database, current);
}

/** Deletes the session's parts that no event refers to: they were replaced, or their write failed. Returns whether it had any. */
export async function deleteStrayParts(database: Kysely<Tables>, sessionId: string): Promise<boolean> {
  const entries = database.selectFrom('entries').where('session_id', '=', sessionId);
  let hadStrays = false;
  for (const { digest } of await entries.select('digest').distinct().where('type', '=', PART).execute()) {
    const users = entries.select('id').where('type', '=', LARGE).where('body', 'like', `%${digest}%`);
    if (await users.executeTakeFirst()) continue;
    hadStrays = true;
    const isStray = sql<boolean>`digest = ${digest} AND NOT EXISTS ${users}`;
    await deleteInBatches(database, { table: 'entries', key: 'id' }, isStray);
  }
  return hadStrays;
}
