import { setTimeout as sleep } from 'node:timers/promises';
import { Kysely, PostgresDialect, type PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { MantletError } from '../../util/index.ts';
import { OutageError, toStorageError } from './errors.ts';
import { SCHEMA } from './migrations.ts';

type Statement = string | pg.QueryConfig;

const RETRY_TIMEOUT_MS = 300_000;
const RETRY_INTERVAL_MS = 250;

const types = new pg.TypeOverrides();
// Times and counts are 64-bit columns, but their values fit in a JavaScript number.
types.setTypeParser(pg.types.builtins.INT8, Number);

/** PostgreSQL refuses a NUL. Stored values are JSON and have none, so a search for a name with one should find nothing. */
const withoutNul = (value: unknown): unknown =>
  typeof value === 'string' ? value.replaceAll('\0', '\ufffd') : value;

/** A broken connection makes its next statement fail, and the error is handled there. */
const ignore = (): void => {};

function locationOf(url: string): string {
  const [, host, name] =
    /^postgres(?:ql)?:\/\/(?:(?:(?!\?\w+=).)*@)?([^/?@]*)([^?@]*)(?:\?|$)/.exec(url) ?? [];
  if (host !== undefined && URL.canParse(url.replace('@/', '@host/'))) return `postgres://${host}${name}`;
  throw new MantletError('MANTLET_DATABASE_URL is not the address of a PostgreSQL database.', {
    hint: 'Write postgres://USER:PASSWORD@HOST:5432/NAME, with any / ? # or @ in the password percent-encoded.',
  });
}

/** Opens connections to one database, and turns their errors into messages that name the cause. */
export class PostgresServer {
  readonly location: string;
  private readonly config: pg.PoolConfig;
  private readonly pools: pg.Pool[] = [];
  private isDown = false;
  private isClosed = false;

  constructor(
    url: string,
    readonly log: (message: string) => void,
  ) {
    this.location = locationOf(url);
    this.config = {
      connectionString: url,
      fallback_application_name: 'mantlet',
      connectionTimeoutMillis: 10_000,
      query_timeout: 120_000,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      types,
    };
  }

  pool(max = 10): pg.Pool {
    const pool = new pg.Pool({ ...this.config, max, allowExitOnIdle: true });
    pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
    this.pools.push(pool);
    return pool;
  }

  /** A pool for a library that would give up at the first outage. A caller with a callback gets a plain connection. */
  retryingPool(max: number): pg.Pool {
    const pool = this.pool(max);
    const connect = pool.connect.bind(pool);
    return Object.assign(pool, {
      connect: (callback?: () => void) =>
        callback ? connect(callback) : this.borrowClient({ connect }, true),
    });
  }

  /** Opens a connection outside the pools. The caller must end it. */
  async connect(): Promise<pg.Client> {
    const client = new pg.Client(this.config).on('error', ignore);
    await this.withStorageErrors(() => client.connect());
    return client;
  }

  async withStorageErrors<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      throw toStorageError(error, this.location);
    }
  }

  /** Repeats `work` during an outage, for five minutes at most. */
  async withRetries<Result>(work: () => Promise<Result>): Promise<Result> {
    for (const deadline = Date.now() + RETRY_TIMEOUT_MS; ; await sleep(RETRY_INTERVAL_MS)) {
      try {
        const result = await work();
        if (this.isDown) this.log('The database answers again.');
        this.isDown = false;
        return result;
      } catch (error) {
        if (!(error instanceof OutageError) || this.isClosed || Date.now() > deadline) throw error;
        if (!this.isDown) this.log(`${error.shortMessage} Waiting for it.`);
        this.isDown = true;
      }
    }
  }

  /** With `retries`, a statement that meets an outage is repeated, unless it is part of a transaction. */
  database<Tables>(pool: pg.Pool, { retries = false } = {}): Kysely<Tables> {
    const connect = async (): Promise<PostgresPoolClient> => this.borrowClient(pool, retries);
    const dialect = new PostgresDialect({ pool: { connect, end: () => pool.end() } });
    return new Kysely<Tables>({ dialect }).withSchema(SCHEMA);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.pools.splice(0).map((pool) => pool.end()));
  }

  private borrowClient(pool: Pick<pg.Pool, 'connect'>, retries: boolean): PostgresPoolClient {
    let client: pg.PoolClient | undefined;
    let isInTransaction = false;
    const release = (isBroken = false): void => {
      client?.release(isBroken);
      client = undefined;
    };
    const send = async (statement: Statement, values?: unknown[]): Promise<pg.QueryResult> => {
      try {
        client ??= await pool.connect();
        return await client.query(statement, values?.map(withoutNul));
      } catch (error) {
        release(true);
        throw toStorageError(error, this.location);
      }
    };
    const query = async (statement: Statement, values?: unknown[]): Promise<unknown> => {
      // The transaction ended with its connection, and a failed rollback would hide the cause.
      if (statement === 'rollback' && !client) return { rows: [] };
      const attempt = (): Promise<pg.QueryResult> => send(statement, values);
      const result = await (retries && !isInTransaction ? this.withRetries(attempt) : attempt());
      isInTransaction ||= statement === 'begin';
      return result;
    };
    return { query, release: () => release() } as PostgresPoolClient;
  }
}
