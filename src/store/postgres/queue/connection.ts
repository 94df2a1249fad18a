import { type Generated, type Kysely, type RawBuilder, sql } from 'kysely';
import manifest from '../../../../package.json' with { type: 'json' };
import type { Cipher } from '../../cipher.ts';
import type { Task } from '../../queue.ts';
import { QUEUE_SCHEMA } from '../migrations.ts';
import type { PostgresServer } from '../server.ts';

/** graphile-worker hands out, locks and retries jobs, but returns no results. Its job holds the id of a request here. */
interface QueueTables {
  queue_requests: {
    id: string;
    /** The job and its result are encrypted. */
    body: string;
    reply: string | null;
    /** A `WorkerError`. It is not encrypted, because a worker with the wrong secret must be able to report that. */
    error: string | null;
    /** The caller's last heartbeat. */
    wanted_at: Generated<Date>;
  };
  /** `id` is the name under which graphile-worker locks this worker's jobs. */
  workers: { id: string; tasks: string[]; host: string; seen_at: Generated<Date> };
}

export interface QueueConnection {
  server: PostgresServer;
  /** Its statements must wait for a database that is restarting. */
  database: Kysely<QueueTables>;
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
export const GRAPHILE = sql.id(QUEUE_SCHEMA);

/** Includes the version, because another version might run a trial differently. */
export const taskName = (type: Task): string => `${type}@${manifest.version}`;

/** No heartbeat could be stored while the database was down, so time counts from its start at the earliest. */
export const isOlderThan = (column: string, seconds: number): RawBuilder<boolean> =>
  sql`greatest(${sql.ref(column)}, pg_postmaster_start_time()) < now() - make_interval(secs => ${seconds})`;

/** Adds graphile-worker's job for a request. It replaces an earlier job for that request, even a locked one. */
export const addJob = (task: unknown, requestId: unknown): RawBuilder<unknown> =>
  sql`(${GRAPHILE}.add_job(${task}, '{}', job_key => ${requestId}, max_attempts => ${MAX_JOB_ATTEMPTS})).id`;
