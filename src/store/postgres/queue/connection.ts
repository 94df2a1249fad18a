import { type Kysely, type RawBuilder, sql } from 'kysely';
import manifest from '../../../../package.json' with { type: 'json' };
import type { Cipher } from '../../cipher.ts';
import type { JobType } from '../../queue.ts';
import type { Tables } from '../../tables.ts';
import { QUEUE_SCHEMA, SCHEMA } from '../migrations.ts';
import type { PostgresServer } from '../server.ts';

/** graphile-worker hands out, locks and retries jobs. */
export const GRAPHILE = sql.id(QUEUE_SCHEMA);
/**
 * graphile-worker returns no results, so each job has the id of a row here as its key. `body` and `reply` are encrypted.
 * `error` is not, because a worker with the wrong secret must be able to report that.
 */
export const REQUESTS = sql.id(SCHEMA, 'queue_requests');
/** Each live worker, by the id under which graphile-worker locks its jobs. */
export const WORKERS = sql.id(SCHEMA, 'workers');

/** What the client and the worker both need. The statements of `database` must wait for a server that is restarting. */
export abstract class QueueConnection {
  constructor(
    protected readonly server: PostgresServer,
    protected readonly database: Kysely<Tables>,
    protected readonly cipher: Cipher,
  ) {}

  /** A template tag that runs its statement and returns the rows. */
  protected async query<Row>(text: TemplateStringsArray, ...values: unknown[]): Promise<Row[]> {
    return (await sql<Row>(text, ...values).execute(this.database)).rows;
  }
}

export interface WorkerError {
  message: string;
  hint?: string;
  isBadInput: boolean;
}

export const HEARTBEAT_MS = 1000;
export const WORKER_TIMEOUT_SECONDS = 10;
export const MAX_JOB_ATTEMPTS = 3;

/** Includes the version, because another version might run a trial differently. */
export const taskName = (type: JobType): string => `${type}@${manifest.version}`;

/** No heartbeat could be stored while the database was down, so time counts from its start at the earliest. */
export const isOlderThan = (column: string, seconds: number): RawBuilder<boolean> =>
  sql`greatest(${sql.ref(column)}, pg_postmaster_start_time()) < now() - make_interval(secs => ${seconds})`;

/** Adds graphile-worker's job for a request. It replaces an earlier job for that request, even a locked one. */
export const addJob = (task: unknown, requestId: unknown): RawBuilder<unknown> =>
  sql`(${GRAPHILE}.add_job(${task}, '{}', job_key => ${requestId}, max_attempts => ${MAX_JOB_ATTEMPTS})).id`;
