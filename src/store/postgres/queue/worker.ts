import { EventEmitter, once } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Logger, run, runMigrations, type TaskList } from 'graphile-worker';
import { sql } from 'kysely';
import { lineOf, MantletError, messageOf, UnavailableError } from '../../../util/index.ts';
import { type Handler, TASKS, type WorkerHost, type WorkerOptions } from '../../queue.ts';
import { lockNumber } from '../locks.ts';
import { QUEUE_SCHEMA } from '../migrations.ts';
import {
  addJob,
  GRAPHILE,
  HEARTBEAT_MS,
  isOlderThan,
  type QueueConnection,
  taskName,
  WORKER_TIMEOUT_SECONDS,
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

class Worker {
  private readonly running = new Map<string, AbortController>();

  constructor(private readonly connection: QueueConnection) {}

  async runJob(id: string, handler: Handler): Promise<void> {
    const { database, cipher, server } = this.connection;
    const isOpen = sql<boolean>`id = ${id} AND coalesce(reply, error) IS NULL`;
    const request = await database
      .selectFrom('queue_requests')
      .select('body')
      .where(isOpen)
      .executeTakeFirst();
    if (!request) return;
    const cancel = new AbortController();
    this.running.set(id, cancel);
    let result: { reply: string } | { error: string };
    try {
      const reply = await handler(JSON.parse(cipher.decrypt(id, request.body)), cancel.signal);
      result = { reply: cipher.encrypt(`reply ${id}`, JSON.stringify(reply)) };
    } catch (error) {
      if (!cancel.signal.aborted) server.log(lineOf(error));
      result = { error: JSON.stringify(toWorkerError(error)) };
    }
    this.running.delete(id);
    if (!cancel.signal.aborted)
      await database.updateTable('queue_requests').set(result).where(isOpen).execute();
  }

  /** Records that this worker is alive, and cancels the jobs whose callers have gone. */
  async heartbeat(workerId: string, tasks: string[]): Promise<void> {
    const { database } = this.connection;
    const host: WorkerHost = { host: hostname(), folder: process.cwd() };
    await database
      .insertInto('workers')
      .values({ id: workerId, tasks, host: JSON.stringify(host) })
      .onConflict((conflict) => conflict.column('id').doUpdateSet({ tasks, seen_at: sql`now()` }))
      .execute();
    const running = [...this.running];
    const wanted = await database
      .selectFrom('queue_requests')
      .select('id')
      .where(sql<boolean>`id = any(${running.map(([id]) => id)})`)
      .execute();
    for (const [id, cancel] of running) if (!wanted.some((request) => request.id === id)) cancel.abort();
  }

  /** graphile-worker keeps a lock for four hours, whatever became of its holder. This frees such jobs sooner. */
  async recoverJobs(workerId: string): Promise<void> {
    const { database } = this.connection;
    const isOldLock = isOlderThan('locked_at', WORKER_TIMEOUT_SECONDS);
    await database.deleteFrom('workers').where(isOlderThan('seen_at', WORKER_TIMEOUT_SECONDS)).execute();
    await database
      .deleteFrom('queue_requests')
      .where(isOlderThan('wanted_at', CALLER_TIMEOUT_SECONDS))
      .execute();
    await sql`SELECT ${GRAPHILE}.force_unlock_workers(array(SELECT locked_by FROM ${GRAPHILE}.jobs
      WHERE ${isOldLock} AND locked_by NOT IN (${database.selectFrom('workers').select('id')})))`.execute(
      database,
    );
    // If the database crashed just as it locked a job for this worker, the worker never received that job.
    await sql`SELECT ${addJob(sql`task_identifier`, sql`key`)} FROM ${GRAPHILE}.jobs
      WHERE ${isOldLock} AND locked_by = ${workerId} AND key IS NOT NULL AND key <> all(${[...this.running.keys()]})`.execute(
      database,
    );
    await sql`SELECT FROM ${GRAPHILE}.complete_jobs(array(SELECT id FROM ${GRAPHILE}.jobs
      WHERE attempts >= max_attempts))`.execute(database);
  }
}

export async function runWorker(
  connection: QueueConnection,
  { handlers, concurrency, signal, onReady }: WorkerOptions,
): Promise<void> {
  const { server, database } = connection;
  const worker = new Worker(connection);
  const taskList: TaskList = {};
  for (const type of TASKS) {
    const handler = handlers[type];
    if (handler) taskList[taskName(type)] = (_payload, { job }) => worker.runJob(String(job.key), handler);
  }
  // graphile-worker would log an outage once for each job. The heartbeat logs it once.
  const options = { schema: QUEUE_SCHEMA, logger: new Logger(() => () => {}) };
  // Two workers that start at once would both create the queue's tables.
  await database.transaction().execute(async (transaction) => {
    await sql`SELECT pg_advisory_xact_lock(${lockNumber('queue')})`.execute(transaction);
    await server.withStorageErrors(() => runMigrations({ ...options, pgPool: server.pool(1) }));
  });
  const events = new EventEmitter();
  const poolCreated = once(events, 'pool:create');
  const runner = await run({
    ...options,
    // graphile-worker shuts down the first time that it cannot record the end of a job.
    pgPool: server.retryingPool(4),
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
    worker.heartbeat(workerPool.id, signal.aborted ? [] : Object.keys(taskList));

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

  async function keepAlive(): Promise<void> {
    await heartbeat();
    onReady();
    while (!hasStopped) {
      await worker.recoverJobs(workerPool.id);
      await Promise.race([sleep(HEARTBEAT_MS, 0, { ref: false }), stopped]);
      await heartbeat();
    }
  }
  await Promise.all([stopped, keepAlive()]);
}
