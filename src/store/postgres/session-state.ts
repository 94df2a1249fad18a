import { type Expression, type Kysely, sql } from 'kysely';
import type pg from 'pg';
import type { Cipher } from '../cipher.ts';
import { SessionState, type StepOutcome, type StepRequest } from '../session-state.ts';
import type { StateTables } from '../tables.ts';
import type { PostgresServer } from './server.ts';

/** A step locks its session's row. Times come from the database, so the machines' clocks need not agree. */
export class PostgresSessionState extends SessionState {
  /**
   * A step holds a connection while it uses the rest of the store, so `steps` must have a pool of its own.
   * In a shared pool, steps could take every connection and then wait for each other.
   */
  private readonly steps: Kysely<StateTables>;

  constructor(server: PostgresServer, pool: pg.Pool, cipher: Cipher) {
    super(server.database(pool), cipher);
    this.steps = server.database(server.pool());
  }

  step({ key, minutes, appliedCount, checkSize, run }: StepRequest): Promise<StepOutcome> {
    return this.steps.transaction().execute(async (transaction) => {
      // A machine that vanishes in the middle of a step must not keep the session locked for long.
      await sql`SET LOCAL idle_in_transaction_session_timeout = '2min'`.execute(transaction);
      const session = await this.renew('open_sessions', minutes, transaction)
        .where('key', '=', key)
        .returning(['id', 'heading'])
        .executeTakeFirst();
      if (!session) return 'not-open';
      const { id, heading } = session;
      const applied = appliedCount(id);
      const changes = await this.readChanges(transaction, id, { from: applied, checkSize });
      const change = await run(this.cipher.decrypt(id, heading), changes);
      if (change !== undefined) await this.insertChange(transaction, id, applied + changes.length, change);
      return 'stored';
    });
  }

  protected fromNow(minutes: number): Expression<number> {
    return sql`now() + make_interval(secs => ${minutes * 60})`;
  }

  protected isKeyIn(keys: string[]): Expression<boolean> {
    return sql`key = any(${keys})`;
  }
}
