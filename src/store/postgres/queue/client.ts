import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import manifest from '../../../../package.json' with { type: 'json' };
import { MantletError, UnavailableError } from '../../../util/index.ts';
import type { Task, WorkerHost } from '../../queue.ts';
import {
  addJob,
  GRAPHILE,
  HEARTBEAT_MS,
  isOlderThan,
  MAX_JOB_ATTEMPTS,
  type QueueConnection,
  taskName,
  WORKER_TIMEOUT_SECONDS,
  type WorkerError,
} from './connection.ts';

interface PendingRequest {
  type: Task;
  body: string;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

function toError({ message, hint, isBadInput }: WorkerError): MantletError {
  return new (isBadInput ? MantletError : UnavailableError)(message, { hint });
}

/** Submits jobs and polls for their results. */
export class QueueClient {
  private readonly pending = new Map<string, PendingRequest>();
  private readonly knownWorkers = new Map<Task, { readAt: number; hosts: Promise<WorkerHost[]> }>();
  private readonly typesWithoutWorkers = new Set<Task>();
  private isPolling = false;
  private submittedAt = 0;

  constructor(private readonly connection: QueueConnection) {}

  workers(type: Task): Promise<WorkerHost[]> {
    const known = this.knownWorkers.get(type);
    if (known && Date.now() - known.readAt < HEARTBEAT_MS) return known.hosts;
    const hosts = this.connection.database
      .selectFrom('workers')
      .select('host')
      .where(
        sql<boolean>`${taskName(type)} = any(tasks) AND NOT ${isOlderThan('seen_at', WORKER_TIMEOUT_SECONDS)}`,
      )
      .execute()
      .then((rows) => rows.map(({ host }): WorkerHost => JSON.parse(host)));
    this.knownWorkers.set(type, { readAt: Date.now(), hosts });
    return hosts;
  }

  async run(type: Task, job: unknown, signal: AbortSignal): Promise<unknown> {
    // graphile-worker's tables do not exist until the first worker has started.
    while (!(await this.hasWorkers(type))) await sleep(HEARTBEAT_MS / 4, 0, { signal });
    signal.throwIfAborted();
    const { database, cipher } = this.connection;
    const id = randomUUID();
    const body = cipher.encrypt(id, JSON.stringify(job));
    await this.submit(id, type, body);
    const abort = (): void => this.pending.get(id)?.reject(signal.reason);
    try {
      return await new Promise((resolve, reject) => {
        this.pending.set(id, { type, body, resolve, reject });
        signal.addEventListener('abort', abort);
        if (signal.aborted) abort();
        void this.poll();
      });
    } finally {
      signal.removeEventListener('abort', abort);
      this.pending.delete(id);
      // Deleting the request cancels a running job. If that fails, a worker deletes it later.
      await database
        .deleteFrom('queue_requests')
        .where('id', '=', id)
        .execute()
        .catch(() => {});
    }
  }

  /** Logs once each time that the last worker has gone. */
  private async hasWorkers(type: Task): Promise<boolean> {
    if ((await this.workers(type)).length > 0) {
      this.typesWithoutWorkers.delete(type);
      return true;
    }
    if (!this.typesWithoutWorkers.has(type))
      this.connection.server.log(
        `Waiting for a worker of version ${manifest.version} that takes ${type}. To start one: mantlet worker`,
      );
    this.typesWithoutWorkers.add(type);
    return false;
  }

  private async submit(id: string, type: Task, body: string): Promise<void> {
    await sql`
      WITH request AS (${this.connection.database
        .insertInto('queue_requests')
        .values({ id, body })
        .onConflict((conflict) => conflict.doNothing())})
      SELECT ${addJob(taskName(type), id)}`.execute(this.connection.database);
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
    const { database, cipher } = this.connection;
    const rows = await database
      .selectFrom('queue_requests')
      .select(['id', 'reply', 'error'])
      .where(sql<boolean>`id = any(${[...this.pending.keys()]}) AND coalesce(reply, error) IS NOT NULL`)
      .execute();
    for (const { id, reply, error } of rows) {
      const request = this.pending.get(id);
      if (reply === null) request?.reject(toError(JSON.parse(String(error))));
      else request?.resolve(JSON.parse(cipher.decrypt(`reply ${id}`, reply)));
    }
  }

  /** Tells the workers that the results are still wanted, and rejects the jobs that have used up their attempts. */
  private async heartbeat(): Promise<void> {
    const requests = [...this.pending];
    const rows = await this.connection.database
      .updateTable('queue_requests')
      .set({ wanted_at: sql`now()` })
      .where(sql<boolean>`id = any(${requests.map(([id]) => id)})`)
      .returning([
        'id',
        sql<boolean>`coalesce(reply, error) IS NULL AND NOT EXISTS (SELECT FROM ${GRAPHILE}.jobs
          WHERE key = queue_requests.id AND (locked_at IS NOT NULL OR attempts < max_attempts))`.as(
          'hasFailed',
        ),
      ])
      .execute();
    for (const [id, { type, body, reject }] of requests) {
      const row = rows.find((candidate) => candidate.id === id);
      await this.hasWorkers(type);
      // The workers deleted the request while this process was suspended.
      if (!row && this.pending.has(id)) await this.submit(id, type, body);
      if (row?.hasFailed)
        reject(
          new UnavailableError(`${MAX_JOB_ATTEMPTS} workers died while running the same job.`, {
            hint: "Check the workers' logs, and whether they ran out of memory.",
          }),
        );
    }
  }
}
