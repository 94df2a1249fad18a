import { randomUUID } from 'node:crypto';
import { type Expression, type Kysely, sql } from 'kysely';
import { chunked, sum } from '../util/index.ts';
import type { Cipher } from './cipher.ts';
import {
  BODY_SIZE,
  deleteInBatches,
  fromParts,
  inBatches,
  PART_LENGTH,
  partsReference,
  readPartsReference,
  toParts,
} from './short-writes.ts';
import type { StateTables } from './tables.ts';

/** Is told how many bytes are about to be read, and throws to prevent that. */
export type SizeCheck = (bytes: number) => void;

export interface StepRequest {
  key: string;
  /** How long the session stays open after this step. */
  minutes: number;
  /** How many changes of the session with this id the caller has already applied. */
  appliedCount(id: string): number;
  /** For the changes that the caller has not applied. */
  checkSize?: SizeCheck;
  /** Receives the changes that the caller has not applied. Returns the step's own change, if it made one. */
  run(header: string, changes: string[]): Promise<string | undefined>;
}

/**
 * `not-open`: the step did not run. `ended`: the session was closed during the step.
 * `overtaken`: the step lost its lock, and another process stored a change before it.
 */
export type StepOutcome = 'stored' | 'not-open' | 'ended' | 'overtaken';

const ROWS_PER_INSERT = 100;

/** The parts of a long text come before the entry that refers to them. */
function* cacheEntries(texts: Map<string, string>): Generator<[key: string, text: string]> {
  for (const [key, text] of texts) {
    if (text.length <= PART_LENGTH) {
      yield [key, text];
      continue;
    }
    const name = randomUUID();
    let index = 0;
    for (const part of toParts(text)) yield [`${name} ${index++}`, part];
    yield [key, partsReference(name, text)];
  }
}

/**
 * The state that the servers and proxies on one store share: open sessions, a cache and markers.
 * It cannot be redacted, so it is encrypted, and it expires `minutes` after its last use.
 */
export abstract class SessionState {
  /** The values of the engine's own columns in a new session's row. */
  protected readonly initialColumns: object = {};

  constructor(
    protected readonly database: Kysely<StateTables>,
    protected readonly cipher: Cipher,
  ) {}

  /** Runs one step of an open session and stores its change. The steps of other processes wait for it. */
  abstract step(request: StepRequest): Promise<StepOutcome>;

  /** Resolves when what is stored would also survive a power cut. */
  async flushToDisk(): Promise<void> {}

  /** Opens a session under `key`, unless another process opened one first. */
  async openSession(key: string, id: string, header: string, minutes: number): Promise<void> {
    await this.endSessions(sql`key = ${key} AND ${this.hasExpired()}`);
    const expires_at = this.fromNow(minutes);
    await this.database
      .insertInto('open_sessions')
      .values({ id, key, heading: this.cipher.encrypt(id, header), expires_at, ...this.initialColumns })
      .onConflict((conflict) => conflict.column('key').doUpdateSet({ expires_at }))
      .execute();
  }

  /** Makes the session under `key` end in `minutes`, unless a step renews it first. */
  async setExpiry(key: string, minutes: number): Promise<void> {
    await this.renew('open_sessions', minutes).where('key', '=', key).execute();
  }

  /** Returns those of the ids whose sessions have neither ended nor expired. It renews none. */
  async openAmong(ids: string[]): Promise<Set<string>> {
    const query = this.database.selectFrom('open_sessions').select('id').where(this.isUnexpired());
    const open = new Set<string>();
    for (const batch of chunked(ids, ROWS_PER_INSERT))
      for (const { id } of await query.where('id', 'in', batch).execute()) open.add(id);
    return open;
  }

  async closeSession(id: string): Promise<void> {
    await this.endSessions(sql`id = ${id}`);
  }

  /** Adds texts to the cache. */
  async writeCache(texts: Map<string, string>, minutes: number): Promise<void> {
    const expires_at = this.fromNow(minutes);
    const insert = (entries: [string, string][]) =>
      this.database
        .insertInto('notes')
        .values(entries.map(([key, text]) => ({ key, body: this.cipher.encrypt(key, text), expires_at })))
        .onConflict((conflict) =>
          conflict.column('key').doUpdateSet({ body: sql`excluded.body`, expires_at }),
        )
        .execute();
    await inBatches(cacheEntries(texts), ([, text]) => text.length, insert);
  }

  /** Reads texts from the cache and renews them. Most requests find none, and then never wait for a write lock. */
  async readCache(keys: string[], minutes: number, checkSize?: SizeCheck): Promise<Map<string, string>> {
    const notes = this.database.selectFrom('notes').where(this.isUnexpired());
    const found = await notes
      .select(['key', BODY_SIZE.as('size')])
      .where(this.isKeyIn(keys))
      .execute();
    let bytes = sum(found.map(({ size }) => size));
    checkSize?.(bytes);
    const texts = new Map<string, string>();
    const read = async (batch: typeof found): Promise<void> => {
      const isInBatch = this.isKeyIn(batch.map(({ key }) => key));
      await this.renew('notes', minutes).where(isInBatch).execute();
      for (const { key, body } of await notes.select(['key', 'body']).where(isInBatch).execute())
        texts.set(key, this.cipher.decrypt(key, body));
    };
    await inBatches(found, ({ size }) => size, read);

    for (const [key, text] of texts) {
      const { count, name } = readPartsReference(text) ?? {};
      if (count === undefined) continue;
      bytes += count * PART_LENGTH;
      checkSize?.(bytes);
      const partKeys = Array.from({ length: count }, (_, index) => `${name} ${index}`);
      const parts = await this.readCache(partKeys, minutes);
      if (parts.size === count) texts.set(key, fromParts(partKeys.flatMap((part) => parts.get(part) ?? [])));
      else texts.delete(key);
    }
    return texts;
  }

  /** A marker is a digest that never expires, such as one that says that a session's name was tainted. */
  async addMarkers(keys: string[]): Promise<void> {
    for (const batch of chunked(keys, ROWS_PER_INSERT))
      await this.database
        .insertInto('marks')
        .values(batch.map((key) => ({ key })))
        .onConflict((conflict) => conflict.doNothing())
        .execute();
  }

  async hasMarker(key: string): Promise<boolean> {
    const query = this.database.selectFrom('marks').select('key').where('key', '=', key);
    return (await query.execute()).length > 0;
  }

  async deleteExpired(): Promise<void> {
    await this.endSessions(this.hasExpired());
    await deleteInBatches(
      this.database,
      { table: 'notes', key: 'key' },
      sql`expires_at <= ${this.fromNow(0)}`,
    );
  }

  protected abstract fromNow(minutes: number): Expression<number>;

  /** The list is one parameter, so that the statement is the same for any number of keys. */
  protected abstract isKeyIn(keys: string[]): Expression<boolean>;

  protected isUnexpired(): Expression<boolean> {
    return sql`expires_at > ${this.fromNow(0)}`;
  }

  protected renew(table: 'open_sessions' | 'notes', minutes: number, database = this.database) {
    return database
      .updateTable(table)
      .set({ expires_at: this.fromNow(minutes) })
      .where(this.isUnexpired());
  }

  /** Whether a session may be deleted. */
  protected hasExpired(): Expression<boolean> {
    return sql`expires_at <= ${this.fromNow(0)}`;
  }

  protected async endSessions(condition: Expression<boolean>): Promise<void> {
    await this.database.deleteFrom('open_sessions').where(condition).execute();
  }

  /** Reads the changes from position `from` on. A missing row fails to decrypt, as an altered one does. */
  protected async readChanges(
    database: Kysely<StateTables>,
    id: string,
    { from, count, checkSize }: { from: number; count?: number; checkSize?: SizeCheck },
  ): Promise<string[]> {
    if (count === 0) return [];
    const changes = database
      .selectFrom('session_changes')
      .where('session_id', '=', id)
      .where('position', '>=', from);
    if (checkSize) {
      const total = await changes.select(sql`sum(${BODY_SIZE})`.as('bytes')).executeTakeFirst();
      if (!total?.bytes && count === undefined) return [];
      checkSize(Number(total?.bytes));
    }
    const rows = await changes.select('body').orderBy('position').execute();
    return Array.from({ length: count ?? rows.length }, (_, index) =>
      this.cipher.decrypt(`${id} ${from + index}`, rows[index]?.body ?? ''),
    );
  }

  protected async insertChange(
    database: Kysely<StateTables>,
    id: string,
    position: number,
    change: string,
  ): Promise<void> {
    const body = this.cipher.encrypt(`${id} ${position}`, change);
    await database.insertInto('session_changes').values({ session_id: id, position, body }).execute();
  }
}
