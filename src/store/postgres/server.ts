import { setTimeout as sleep } from 'node:timers/promises';
import { Kysely, PostgresDialect, type PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { MantletError } from '../../util/index.ts';
import { OutageError, postgresFault } from './errors.ts';
import { SCHEMA } from './migrations.ts';

type Statement = string | pg.QueryConfig;

const PATIENCE = 300_000;
const RETRY_AFTER = 250;

/** Times and counts are 64-bit, and all fit in a number. */
const types: pg.CustomTypesConfig = {
  getTypeParser: ((id, format) =>
    id === pg.types.builtins.INT8
      ? Number
      : pg.types.getTypeParser(id, format)) as typeof pg.types.getTypeParser,
};

/** PostgreSQL refuses a NUL. What is stored is JSON and has none, so a name with one should find nothing. */
const withoutNul = (value: unknown): unknown =>
  typeof value === 'string' ? value.replaceAll('\0', '\ufffd') : value;

/** A connection that breaks fails its next statement, which is where that is handled. */
const ignore = (): void => {};

function placeOf(url: string): string {
  const [, host, name] =
    /^postgres(?:ql)?:\/\/(?:(?:(?!\?\w+=).)*@)?([^/?@]*)([^?@]*)(?:\?|$)/.exec(url) ?? [];
  if (host !== undefined && URL.canParse(url.replace('@/', '@host/'))) return `postgres://${host}${name}`;
  throw new MantletError('MANTLET_DATABASE_URL is not the address of a PostgreSQL database.', {
    hint: 'Write postgres://USER:PASSWORD@HOST:5432/NAME, with any / ? # or @ in the password percent-encoded.',
  });
}

/** Connections to one database, whose errors name their cause. */
export class Server {
  readonly place: string;
  private readonly config: pg.PoolConfig;
  private readonly pools: pg.Pool[] = [];
  private isDown = false;
  private isClosed = false;

  constructor(
    url: string,
    readonly log: (message: string) => void,
  ) {
    this.place = placeOf(url);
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

  pool(max: number): pg.Pool {
    const pool = new pg.Pool({ ...this.config, max, allowExitOnIdle: true });
    pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
    this.pools.push(pool);
    return pool;
  }

  /** For a library that gives up at the first outage. It gets a plain connection if it asks with a callback. */
  patientPool(max: number): pg.Pool {
    const pool = this.pool(max);
    const connect = pool.connect.bind(pool);
    return Object.assign(pool, {
      connect: (callback?: () => void) => (callback ? connect(callback) : this.lease({ connect }, true)),
    });
  }

  /** A connection of the caller's own, to end when it is done. */
  async connect(): Promise<pg.Client> {
    const client = new pg.Client(this.config).on('error', ignore);
    await this.explained(() => client.connect());
    return client;
  }

  async explained<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      throw postgresFault(error, this.place);
    }
  }

  /** Tries `work` until the server is back, for five minutes at most. */
  async patiently<Result>(work: () => Promise<Result>): Promise<Result> {
    for (const deadline = Date.now() + PATIENCE; ; await sleep(RETRY_AFTER)) {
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

  /** A patient one repeats a statement that met an outage, unless that is part of a transaction. */
  database<Tables>(pool: pg.Pool, { isPatient = false } = {}): Kysely<Tables> {
    const connect = async (): Promise<PostgresPoolClient> => this.lease(pool, isPatient);
    const dialect = new PostgresDialect({ pool: { connect, end: () => pool.end() } });
    return new Kysely<Tables>({ dialect }).withSchema(SCHEMA);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.pools.splice(0).map((pool) => pool.end()));
  }

  private lease(pool: Pick<pg.Pool, 'connect'>, isPatient: boolean): PostgresPoolClient {
    let client: pg.PoolClient | undefined;
    let isInTransaction = false;
    const release = (isBroken = false): void => {
      client?.release(isBroken);
      client = undefined;
    };
    async function send(statement: Statement, values?: unknown[]): Promise<pg.QueryResult> {
      try {
        client ??= await pool.connect();
        return await client.query(statement, values?.map(withoutNul));
      } catch (error) {
        release(true);
        throw error;
      }
    }
    const query = async (statement: Statement, values?: unknown[]): Promise<unknown> => {
      // The transaction ended with its connection, and a rollback that failed would hide why.
      if (statement === 'rollback' && !client) return { rows: [] };
      const attempt = (): Promise<pg.QueryResult> => this.explained(() => send(statement, values));
      const result = await (isPatient && !isInTransaction ? this.patiently(attempt) : attempt());
      isInTransaction ||= statement === 'begin';
      return result;
    };
    return { query, release: () => release() } as PostgresPoolClient;
  }
}
