import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from 'kysely';
import type Database from 'libsql';
import { report } from '../../monitoring/index.ts';
import { explainStorageError } from '../../util/index.ts';
import { isBusy } from './locks.ts';

/** Mantlet's own writers pause between short transactions, so the first attempts come quickly. */
const retryDelayMs = (attempts: number): number => (attempts < 100 ? 1 : 10);
const WRITES = /^(?:insert|update|delete)/i;

/** SQLite's own wait for a lock would block the only thread, so this sleeps between attempts instead. */
export async function whenUnlocked<Result>(
  timeoutMs: number,
  attempt: () => Result | Promise<Result>,
): Promise<Result> {
  const deadline = Date.now() + timeoutMs;
  for (let attempts = 0; ; await sleep(retryDelayMs(attempts++))) {
    try {
      return await attempt();
    } catch (error) {
      if (!isBusy(error) || Date.now() > deadline) throw error;
    }
  }
}

/** One connection that all of a process's queries share. While one waits for another program's lock, the others continue. */
export class SqliteFile {
  /** A statement holds native memory until it is collected, so each is prepared once. */
  private readonly statements = new Map<string, Database.Statement>();
  /** Resolves when the open transaction ends. */
  private transaction: Promise<void> | undefined;

  constructor(
    private readonly connection: Database.Database,
    readonly path: string,
  ) {}

  /** Returns a Kysely instance whose queries wait up to `timeoutMs` for a lock. */
  database<Tables>(timeoutMs: number): Kysely<Tables> {
    const driver: Driver = {
      init: async () => {},
      acquireConnection: async () => this.share(timeoutMs),
      // On a turn of its own, no other request's work can come between its statements while it holds the lock.
      beginTransaction: (shared: SharedConnection) => setImmediate().then(shared.begin),
      commitTransaction: async (shared: SharedConnection) => shared.end('COMMIT'),
      rollbackTransaction: async (shared: SharedConnection) => shared.end('ROLLBACK'),
      releaseConnection: async () => {},
      destroy: async () => {},
    };
    return new Kysely<Tables>({
      dialect: {
        createDriver: () => driver,
        createAdapter: () => new SqliteAdapter(),
        createQueryCompiler: () => new SqliteQueryCompiler(),
        createIntrospector: (database) => new SqliteIntrospector(database),
      },
    });
  }

  async close(): Promise<void> {
    await this.outsideTransactions(() => this.connection.close());
  }

  private share(timeoutMs: number): SharedConnection {
    let release: (() => void) | undefined;
    const throwStorageError = (error: unknown): never => {
      const failure = explainStorageError(error, this.path);
      if (failure) report({ type: 'store-error' });
      throw failure ?? error;
    };
    const whenFree = <Result>(work: () => Result): Promise<Result> =>
      whenUnlocked(timeoutMs, () => (release ? work() : this.outsideTransactions(work))).catch(
        throwStorageError,
      );

    return {
      begin: () =>
        whenFree(() => {
          this.connection.exec('BEGIN IMMEDIATE');
          this.transaction = new Promise((resolve) => {
            release = resolve;
          });
        }),
      end: (command) => {
        if (!release) return;
        try {
          this.endTransaction(command);
        } catch (error) {
          throwStorageError(error);
        } finally {
          this.transaction = undefined;
          release();
          release = undefined;
        }
      },
      executeQuery: (query) =>
        whenFree(() => (release ? this.execute(query) : this.executeWithAutocommit(query))),
      streamQuery() {
        throw new Error('The store does not stream queries.');
      },
    };
  }

  private async outsideTransactions<Result>(work: () => Result): Promise<Result> {
    while (this.transaction) await this.transaction;
    return work();
  }

  private endTransaction(command: 'COMMIT' | 'ROLLBACK'): void {
    try {
      if (command === 'COMMIT') this.connection.exec('COMMIT');
    } finally {
      // On a full disk SQLite rolls back by itself, and a second rollback would fail and hide the cause.
      if (this.connection.inTransaction) this.connection.exec('ROLLBACK');
    }
  }

  /** A write takes the lock first, because a prepared statement that meets a lock stays active and blocks later commits. */
  private executeWithAutocommit<Row>(query: CompiledQuery): QueryResult<Row> {
    if (!WRITES.test(query.sql)) return this.execute(query);
    this.connection.exec('BEGIN IMMEDIATE');
    try {
      const result = this.execute<Row>(query);
      this.connection.exec('COMMIT');
      return result;
    } finally {
      this.endTransaction('ROLLBACK');
    }
  }

  private execute<Row>({ sql, parameters }: CompiledQuery): QueryResult<Row> {
    const statement = this.statements.get(sql) ?? this.connection.prepare(sql);
    this.statements.set(sql, statement);
    if (statement.reader) return { rows: statement.all(parameters) as Row[] };
    return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
  }
}

interface SharedConnection extends DatabaseConnection {
  begin(): Promise<void>;
  end(command: 'COMMIT' | 'ROLLBACK'): void;
}
