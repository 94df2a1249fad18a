import { type Expression, type Kysely, sql } from 'kysely';
import { chunked } from '../util/index.ts';
import type { Cipher } from './cipher.ts';
import type { StateTables } from './tables.ts';

export interface StepRequest {
  key: string;
  /** How long the session stays open after this step. */
  minutes: number;
  /** How many changes of the session with this id the caller has already applied. */
  appliedCount(id: string): number;
  /** Receives the changes that the caller has not applied. Returns the step's own change, if it made one. */
  run(header: string, changes: string[]): Promise<string | undefined>;
}

/**
 * `not-open`: the step did not run. `ended`: the session was closed during the step.
 * `overtaken`: the step lost its lock, and another process stored a change before it.
 */
export type StepOutcome = 'stored' | 'not-open' | 'ended' | 'overtaken';

const ROWS_PER_INSERT = 100;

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
    await this.deleteExpiredSessions().where('key', '=', key).execute();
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

  async closeSession(id: string): Promise<void> {
    await this.database.deleteFrom('open_sessions').where('id', '=', id).execute();
  }

  /** Adds texts to the cache. */
  async writeCache(texts: Map<string, string>, minutes: number): Promise<void> {
    const expires_at = this.fromNow(minutes);
    const rows = [...texts].map(([key, text]) => ({ key, body: this.cipher.encrypt(key, text), expires_at }));
    for (const batch of chunked(rows, ROWS_PER_INSERT))
      await this.database
        .insertInto('notes')
        .values(batch)
        .onConflict((conflict) =>
          conflict.column('key').doUpdateSet({ body: sql`excluded.body`, expires_at }),
        )
        .execute();
  }

  /** Reads texts from the cache and renews them. Most requests find none, and then never wait for a write lock. */
  async readCache(keys: string[], minutes: number): Promise<Map<string, string>> {
    const query = this.database.selectFrom('notes').select(['key', 'body']).where(this.isKeyIn(keys));
    const rows = await query.where(this.isUnexpired()).execute();
    if (rows.length > 0) await this.renew('notes', minutes).where(this.isKeyIn(keys)).execute();
    return new Map(rows.map(({ key, body }) => [key, this.cipher.decrypt(key, body)]));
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
    await this.deleteExpiredSessions().execute();
    await this.database.deleteFrom('notes').where('expires_at', '<=', this.fromNow(0)).execute();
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

  protected deleteExpiredSessions() {
    return this.database.deleteFrom('open_sessions').where('expires_at', '<=', this.fromNow(0));
  }

  /** Reads the changes from position `from` on. A missing row fails to decrypt, as an altered one does. */
  protected async readChanges(
    database: Kysely<StateTables>,
    id: string,
    from: number,
    count?: number,
  ): Promise<string[]> {
    if (count === 0) return [];
    const rows = await database
      .selectFrom('session_changes')
      .select('body')
      .where('session_id', '=', id)
      .where('position', '>=', from)
      .orderBy('position')
      .execute();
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
