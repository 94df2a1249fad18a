import { type Kysely, type RawBuilder, sql } from 'kysely';
import manifest from '../../../../package.json' with { type: 'json' };
import type { Cipher } from '../../cipher.ts';
import type { JobType } from '../../queue.ts';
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

export interface QueueConnection {
  server: PostgresServer;
  /** Its statements must wait for a database that is restarting. */
  database: Kysely<unknown>;
  cipher: Cipher;
}

export interface WorkerError {
  message: string;
  hint?: string;
  isBadInput: boolean;
}

export const HEARTBEAT_MS = 1000;
export const WORKER_TIMEOUT_SECONDS = 10;
export const MAX_JOB_ATTEMPTS = 3;

export type Query = <Row>(text: TemplateStringsArray, ...values: unknown[]) => Promise<Row[]>;

/** A template tag that runs its statement and returns the rows. */
export function queryOn({ database }: QueueConnection): Query {
  return async <Row>(text: TemplateStringsArray, ...values: unknown[]) =>
    (await sql<Row>(text, ...values).execute(database)).rows;
}

/** Includes the version, because another version might run a trial differently. */
export const taskName = (type: JobType): string => `${type}@${manifest.version}`;

/** No heartbeat could be stored while the database was down, so time counts from its start at the earliest. */
export const isOlderThan = (column: string, seconds: number): RawBuilder<boolean> =>
  sql`greatest(${sql.ref(column)}, pg_postmaster_start_time()) < now() - make_interval(secs => ${seconds})`;

/** Adds graphile-worker's job for a request. It replaces an earlier job for that request, even a locked one. */
export const addJob = (task: unknown, requestId: unknown): RawBuilder<unknown> =>
  sql`(${GRAPHILE}.add_job(${task}, '{}', job_key => ${requestId}, max_attempts => ${MAX_JOB_ATTEMPTS})).id`;
