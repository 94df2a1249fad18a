import { setTimeout as sleep } from 'node:timers/promises';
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
import { storageFault } from '../../util/index.ts';
import { isBusy } from './locks.ts';

const RETRY_MILLISECONDS = 10;
const WRITES = /^(?:Insert|Update|Delete)QueryNode$/;

/** SQLite's own wait for a lock would block the only thread, so this waits between tries instead. */
export async function whenUnlocked<Result>(
  milliseconds: number,
  attempt: () => Result | Promise<Result>,
): Promise<Result> {
  for (const deadline = Date.now() + milliseconds; ; await sleep(RETRY_MILLISECONDS)) {
    try {
      return await attempt();
    } catch (error) {
      if (!isBusy(error) || Date.now() > deadline) throw error;
    }
  }
}

/** One connection that all of a process's queries share. While one waits for another program's lock, the rest go on. */
export class SqliteFile {
  /** A statement holds native memory until it is collected, so each is prepared once. */
  private readonly statements = new Map<string, Database.Statement>();
  /** Resolves when the open transaction ends. */
  private transaction: Promise<void> | undefined;

  constructor(
    private readonly connection: Database.Database,
    private readonly path: string,
  ) {}

  /** Its queries wait up to `milliseconds` for a lock. */
  database<Tables>(milliseconds: number): Kysely<Tables> {
    const driver: Driver = {
      init: async () => {},
      acquireConnection: async () => this.lease(milliseconds),
      beginTransaction: (lease: Lease) => lease.begin(),
      commitTransaction: async (lease: Lease) => lease.end('COMMIT'),
      rollbackTransaction: async (lease: Lease) => lease.end('ROLLBACK'),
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

  private lease(milliseconds: number): Lease {
    let release: (() => void) | undefined;
    const explain = (error: unknown): never => {
      throw storageFault(error, this.path) ?? error;
    };
    const inTurn = <Result>(work: () => Result): Promise<Result> =>
      whenUnlocked(milliseconds, () => (release ? work() : this.outsideTransactions(work))).catch(explain);

    const lease: Lease = {
      begin: () =>
        inTurn(() => {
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
          explain(error);
        } finally {
          this.transaction = undefined;
          release();
          release = undefined;
        }
      },
      executeQuery: (query) => inTurn(() => (release ? this.execute(query) : this.executeAlone(query))),
      streamQuery() {
        throw new Error('The store does not stream queries.');
      },
    };
    return lease;
  }

  private async outsideTransactions<Result>(work: () => Result): Promise<Result> {
    while (this.transaction) await this.transaction;
    return work();
  }

  private endTransaction(command: 'COMMIT' | 'ROLLBACK'): void {
    try {
      if (command === 'COMMIT') this.connection.exec('COMMIT');
    } finally {
      // On a full disk SQLite rolls back by itself, and a second rollback would fail and hide why.
      if (this.connection.inTransaction) this.connection.exec('ROLLBACK');
    }
  }

  /** A write takes the lock first: a prepared statement that met one stays active, and blocks later commits. */
  private executeAlone<Row>(query: CompiledQuery): QueryResult<Row> {
    if (!WRITES.test(query.query.kind)) return this.execute(query);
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

interface Lease extends DatabaseConnection {
  begin(): Promise<void>;
  end(command: 'COMMIT' | 'ROLLBACK'): void;
}
