import { setTimeout as sleep } from 'node:timers/promises';
import { type Expression, type Kysely, sql } from 'kysely';

// Writers take turns: on the whole file with SQLite, and on the journal with PostgreSQL. So that no check waits long
// for its turn, a large text is stored in parts, and many rows are written or deleted in several transactions.

/** About the most text that one transaction writes, which takes a few milliseconds. */
export const PART_LENGTH = 250_000;
const ROWS_PER_BATCH = 100;

/** Each part is a JSON string, so that a cut inside a surrogate pair loses nothing. */
export function* toParts(text: string): Generator<string> {
  for (let start = 0; start < text.length; start += PART_LENGTH)
    yield JSON.stringify(text.slice(start, start + PART_LENGTH));
}

export const fromParts = (parts: string[]): string => parts.map((part) => JSON.parse(part)).join('');

/** Stands for a text that is stored in parts. No JSON looks like it. */
export const partsReference = (name: string, text: string): string =>
  `parts ${Math.ceil(text.length / PART_LENGTH)} ${name}`;

export function readPartsReference(text: string): { count: number; name: string } | undefined {
  const [, count, name] = /^parts (\d+) (.+)$/.exec(text) ?? [];
  return name === undefined ? undefined : { count: Number(count), name };
}

/** Long enough for a writer that waits to get its turn. */
export const letOthersWrite = (): Promise<void> => sleep(2);

function* toBatches<Row>(rows: Iterable<Row>, sizeOf: (row: Row) => number): Generator<Row[]> {
  let batch: Row[] = [];
  let size = 0;
  for (const row of rows) {
    size += sizeOf(row);
    if (batch.length > 0 && (size > PART_LENGTH || batch.length === ROWS_PER_BATCH)) {
      yield batch;
      [batch, size] = [[], sizeOf(row)];
    }
    batch.push(row);
  }
  if (batch.length > 0) yield batch;
}

/** Gives `write` the rows in order, as many at a time as make one short transaction. */
export async function inBatches<Row>(
  rows: Iterable<Row>,
  sizeOf: (row: Row) => number,
  write: (batch: Row[]) => Promise<unknown>,
): Promise<void> {
  let count = 0;
  for (const batch of toBatches(rows, sizeOf)) {
    if (count++ > 0) await letOthersWrite();
    await write(batch);
  }
}

/** Neither engine reads the body for this. */
export const BODY_SIZE = sql<number>`octet_length(body)`;

/** Deletes the rows that meet `condition`, from a table that has a `body`. `key` is a column that identifies a row. */
export async function deleteInBatches<Tables>(
  database: Kysely<Tables>,
  { table, key }: { table: keyof Tables & string; key: string },
  condition: Expression<boolean>,
): Promise<void> {
  const anyTable = database as unknown as Kysely<Record<string, Record<string, unknown>>>;
  const limit = 10 * ROWS_PER_BATCH;
  const select = anyTable.selectFrom<string>(table).select([sql.ref(key).as('key'), BODY_SIZE.as('size')]);
  const remove = anyTable.deleteFrom<string>(table).where(condition);
  for (; ; await letOthersWrite()) {
    const rows = await select.where(condition).limit(limit).execute();
    await inBatches(
      rows,
      ({ size }) => size,
      (batch) =>
        remove
          .where(
            sql.ref(key),
            'in',
            batch.map((row) => row.key),
          )
          .execute(),
    );
    if (rows.length < limit) return;
  }
}
