import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import manifest from '../../../../package.json' with { type: 'json' };
import { importOptional, MantletError, UnavailableError } from '../../../util/index.ts';
import type { JobType, Queue, WorkerHost, WorkerOptions } from '../../queue.ts';
import {
  addJob,
  GRAPHILE,
  HEARTBEAT_MS,
  isOlderThan,
  MAX_JOB_ATTEMPTS,
  QueueConnection,
  REQUESTS,
  taskName,
  WORKER_TIMEOUT_SECONDS,
  WORKERS,
  type WorkerError,
} from './connection.ts';

interface PendingRequest {
  type: JobType;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Replaces the result of a request that the workers deleted while this process was suspended. */
const EXPIRED = Symbol('expired');

function toError({ message, hint, isBadInput }: WorkerError): MantletError {
  return new (isBadInput ? MantletError : UnavailableError)(message, { hint });
}

/** Submits jobs and polls for their results. */
export class QueueClient extends QueueConnection implements Queue {
  private readonly pending = new Map<string, PendingRequest>();
  private readonly knownWorkers = new Map<JobType, { readAt: number; hosts: Promise<WorkerHost[]> }>();
  private readonly typesWithoutWorkers = new Set<JobType>();
  private isPolling = false;
  private submittedAt = 0;

  async work(options: WorkerOptions): Promise<void> {
    const { Worker } = await importOptional('pg graphile-worker', () => import('./worker.ts'));
    return new Worker(this.server, this.database, this.cipher).work(options);
  }

  workers(type: JobType): Promise<WorkerHost[]> {
    const known = this.knownWorkers.get(type);
    if (known && Date.now() - known.readAt < HEARTBEAT_MS) return known.hosts;
    const hosts = this.query<WorkerHost>`
      SELECT host::json ->> 'host' AS host, host::json ->> 'folder' AS folder FROM ${WORKERS}
      WHERE ${taskName(type)} = any(tasks) AND NOT ${isOlderThan('seen_at', WORKER_TIMEOUT_SECONDS)}`;
    this.knownWorkers.set(type, { readAt: Date.now(), hosts });
    return hosts;
  }

  async run(type: JobType, job: unknown, signal: AbortSignal): Promise<unknown> {
    const result = await this.request(type, job, signal);
    // The new request needs a new id. With the old one, a worker that is still cancelling it could delete the new job.
    return result === EXPIRED ? this.run(type, job, signal) : result;
  }

  private async request(type: JobType, job: unknown, signal: AbortSignal): Promise<unknown> {
    // graphile-worker's tables do not exist until the first worker has started.
    while (!(await this.hasWorkers(type))) await sleep(HEARTBEAT_MS / 4, 0, { signal });
    signal.throwIfAborted();
    const id = randomUUID();
    await this.submit(id, type, job);
    const abort = (): void => this.pending.get(id)?.reject(signal.reason);
    try {
      return await new Promise((resolve, reject) => {
        this.pending.set(id, { type, resolve, reject });
        signal.addEventListener('abort', abort);
        if (signal.aborted) abort();
        void this.poll();
      });
    } finally {
      signal.removeEventListener('abort', abort);
      this.pending.delete(id);
      // Deleting the request cancels a running job. If that fails, a worker deletes it later.
      await this.query`DELETE FROM ${REQUESTS} WHERE id = ${id}`.catch(() => {});
    }
  }

  /** Logs once each time that the last worker has gone. */
  private async hasWorkers(type: JobType): Promise<boolean> {
    if ((await this.workers(type)).length > 0) {
      this.typesWithoutWorkers.delete(type);
      return true;
    }
    if (!this.typesWithoutWorkers.has(type))
      this.server.log(
        `Waiting for a worker of version ${manifest.version} that takes ${type}. To start one: mantlet worker`,
      );
    this.typesWithoutWorkers.add(type);
    return false;
  }

  private async submit(id: string, type: JobType, job: unknown): Promise<void> {
    const body = this.cipher.encrypt(id, JSON.stringify(job));
    await this.query`
      WITH request AS (INSERT INTO ${REQUESTS} (id, body) VALUES (${id}, ${body}) ON CONFLICT DO NOTHING)
      SELECT ${addJob(taskName(type), id)}`;
    this.submittedAt = Date.now();
  }

  private async poll(): Promise<void> {
    if (this.isPolling) return;
    this.isPolling = true;
    try {
      for (let heartbeatAt = Date.now(); this.pending.size > 0; ) {
        await this.collectResults();
        if (Date.now() - heartbeatAt > HEARTBEAT_MS) {
          await this.heartbeat();
          heartbeatAt = Date.now();
        }
        // The interval grows with the wait, so polling adds at most a twentieth to a job's time.
        await sleep(Math.min(250, 2 + (Date.now() - this.submittedAt) / 20));
      }
    } catch (error) {
      for (const { reject } of this.pending.values()) reject(error);
    } finally {
      this.isPolling = false;
    }
  }

  private async collectResults(): Promise<void> {
    const rows = await this.query<{ id: string; reply: string | null; error: string }>`
      SELECT id, reply, error FROM ${REQUESTS}
      WHERE id = any(${[...this.pending.keys()]}) AND coalesce(reply, error) IS NOT NULL`;
    for (const { id, reply, error } of rows) {
      const request = this.pending.get(id);
      if (reply === null) request?.reject(toError(JSON.parse(error)));
      else request?.resolve(JSON.parse(this.cipher.decrypt(`reply ${id}`, reply)));
    }
  }

  /** Tells the workers that the results are still wanted, and rejects the jobs that have used up their attempts. */
  private async heartbeat(): Promise<void> {
    const requests = [...this.pending];
    const rows = await this.query<{ id: string; hasFailed: boolean }>`
      UPDATE ${REQUESTS} AS request SET wanted_at = now() WHERE id = any(${requests.map(([id]) => id)})
      RETURNING id, coalesce(reply, error) IS NULL AND NOT EXISTS (
        SELECT FROM ${GRAPHILE}.jobs WHERE key = request.id AND (locked_at IS NOT NULL OR attempts < max_attempts)
      ) AS "hasFailed"`;
    for (const [id, { type, resolve, reject }] of requests) {
      const row = rows.find((candidate) => candidate.id === id);
      await this.hasWorkers(type);
      if (!row) resolve(EXPIRED);
      if (row?.hasFailed)
        reject(
          new UnavailableError(`${MAX_JOB_ATTEMPTS} workers died while running the same job.`, {
            hint: "Check the workers' logs, and whether they ran out of memory.",
          }),
        );
    }
  }
}
