import { EventEmitter, once } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Logger, run, runMigrations, type TaskList } from 'graphile-worker';
import { type RawBuilder, sql } from 'kysely';
import { MantletError, messageOf, oneLineMessage, UnavailableError } from '../../../util/index.ts';
import { JOB_TYPES, type JobHandler, type WorkerHost, type WorkerOptions } from '../../queue.ts';
import { lockNumber } from '../locks.ts';
import { QUEUE_SCHEMA } from '../migrations.ts';
import {
  addJob,
  GRAPHILE,
  HEARTBEAT_MS,
  isOlderThan,
  QueueConnection,
  REQUESTS,
  taskName,
  WORKER_TIMEOUT_SECONDS,
  WORKERS,
  type WorkerError,
} from './connection.ts';

const CALLER_TIMEOUT_SECONDS = 30;

function toWorkerError(error: unknown): WorkerError {
  const known = error instanceof MantletError ? error : undefined;
  return {
    message: `On the worker ${hostname()}: ${known?.shortMessage ?? messageOf(error)}`,
    hint: known?.hint,
    isBadInput: known !== undefined && !(known instanceof UnavailableError),
  };
}

export class Worker extends QueueConnection {
  private readonly running = new Map<string, { cancel: AbortController; done: Promise<void> }>();

  async work({ handlers, concurrency, signal, onReady }: WorkerOptions): Promise<void> {
    const taskList: TaskList = {};
    for (const type of JOB_TYPES) {
      const handler = handlers[type];
      if (handler) taskList[taskName(type)] = (_payload, { job }) => this.runJob(String(job.key), handler);
    }
    // graphile-worker would log an outage once for each job. The heartbeat logs it once.
    const options = { schema: QUEUE_SCHEMA, logger: new Logger(() => () => {}) };
    // Two workers that start at once would both create the queue's tables.
    await this.database.transaction().execute(async (transaction) => {
      await sql`SELECT pg_advisory_xact_lock(${lockNumber('queue')})`.execute(transaction);
      await this.server.withStorageErrors(() => runMigrations({ ...options, pgPool: this.server.pool(1) }));
    });
    const events = new EventEmitter();
    const poolCreated = once(events, 'pool:create');
    const runner = await run({
      ...options,
      // graphile-worker shuts down the first time that it cannot record the end of a job.
      pgPool: this.server.retryingPool(4),
      taskList,
      concurrency,
      events,
      parsedCronItems: [],
      noHandleSignals: true,
      // Outside a batch, such a failure would be an unhandled rejection.
      preset: { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0, pollInterval: HEARTBEAT_MS } },
    });
    const [{ workerPool }] = await poolCreated;
    const heartbeat = (): Promise<void> =>
      this.heartbeat(workerPool.id, signal.aborted ? [] : Object.keys(taskList));

    let hasStopped = false;
    // `runner.promise` may never settle after a failure, so this waits for the event.
    const stopped = Promise.race([
      signal.aborted || once(signal, 'abort'),
      once(events, 'pool:gracefulShutdown'),
    ])
      .then(async () => {
        if (!signal.aborted)
          throw new UnavailableError('The queue has stopped.', { hint: 'Start the worker again.' });
        await Promise.all([heartbeat(), runner.stop()]);
      })
      .finally(() => (hasStopped = true));

    const keepAlive = async (): Promise<void> => {
      await heartbeat();
      onReady();
      while (!hasStopped) {
        await this.recoverJobs(workerPool.id);
        await Promise.race([sleep(HEARTBEAT_MS, 0, { ref: false }), stopped]);
        await heartbeat();
      }
    };
    await Promise.all([stopped, keepAlive()]);
  }

  /** A worker that stalled loses its locks, and may then be given its own job again. That job must not start twice. */
  private runJob(id: string, handler: JobHandler): Promise<void> {
    const current = this.running.get(id);
    if (current) return current.done;
    const cancel = new AbortController();
    // A job counts as running until its result is stored, or `recoverJobs` would queue it again.
    const done = this.answer(id, handler, cancel.signal).finally(() => this.running.delete(id));
    this.running.set(id, { cancel, done });
    return done;
  }

  private async answer(id: string, handler: JobHandler, signal: AbortSignal): Promise<void> {
    const { cipher, server } = this;
    const isOpen = sql<boolean>`id = ${id} AND coalesce(reply, error) IS NULL`;
    const [request] = await this.query<{ body: string }>`SELECT body FROM ${REQUESTS} WHERE ${isOpen}`;
    if (!request) return;
    let result: RawBuilder<unknown>;
    try {
      const reply = await handler(JSON.parse(cipher.decrypt(id, request.body)), signal);
      result = sql`reply = ${cipher.encrypt(`reply ${id}`, JSON.stringify(reply))}`;
    } catch (error) {
      if (!signal.aborted) server.log(oneLineMessage(error));
      result = sql`error = ${JSON.stringify(toWorkerError(error))}`;
    }
    if (!signal.aborted) await this.query`UPDATE ${REQUESTS} SET ${result} WHERE ${isOpen}`;
  }

  /** Records that this worker is alive, and cancels the jobs whose callers have gone. */
  private async heartbeat(workerId: string, tasks: string[]): Promise<void> {
    const host: WorkerHost = { host: hostname(), folder: process.cwd() };
    await this.query`
      INSERT INTO ${WORKERS} (id, tasks, host) VALUES (${workerId}, ${tasks}, ${JSON.stringify(host)})
      ON CONFLICT (id) DO UPDATE SET tasks = excluded.tasks, seen_at = now()`;
    const cancelled = await this.query<{ id: string }>`
      SELECT unnest(${[...this.running.keys()]}::text[]) AS id EXCEPT SELECT id FROM ${REQUESTS}`;
    for (const { id } of cancelled) this.running.get(id)?.cancel.abort();
  }

  /** graphile-worker keeps a lock for four hours, whatever became of its holder. This frees such jobs sooner. */
  private async recoverJobs(workerId: string): Promise<void> {
    const isOldLock = isOlderThan('locked_at', WORKER_TIMEOUT_SECONDS);
    await this.query`DELETE FROM ${WORKERS} WHERE ${isOlderThan('seen_at', WORKER_TIMEOUT_SECONDS)}`;
    await this.query`DELETE FROM ${REQUESTS} WHERE ${isOlderThan('wanted_at', CALLER_TIMEOUT_SECONDS)}`;
    await this.query`
      SELECT ${GRAPHILE}.force_unlock_workers(array(
        SELECT locked_by FROM ${GRAPHILE}.jobs WHERE ${isOldLock} AND locked_by NOT IN (SELECT id FROM ${WORKERS})))`;
    // If the database crashed just as it locked a job for this worker, the worker never received that job.
    await this.query`
      SELECT ${addJob(sql`task_identifier`, sql`key`)} FROM ${GRAPHILE}.jobs
      WHERE ${isOldLock} AND locked_by = ${workerId} AND key IS NOT NULL AND key <> all(${[...this.running.keys()]})`;
    await this.query`
      SELECT FROM ${GRAPHILE}.complete_jobs(array(SELECT id FROM ${GRAPHILE}.jobs WHERE attempts >= max_attempts))`;
  }
}
