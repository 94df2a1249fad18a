import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Logger, run, runMigrations, type TaskList } from 'graphile-worker';
import { sql } from 'kysely';
import { lineOf, MantletError, messageOf, UnavailableError } from '../../../util/index.ts';
import { type Handler, type Shift, type Station, TASKS } from '../../queue.ts';
import { lockNumber } from '../locks.ts';
import { QUEUE_SCHEMA } from '../migrations.ts';
import { anyOf, HEARTBEAT, isSilent, type Line, type Problem, taskName } from './line.ts';

/** An order or a worker that is silent for this many seconds is forgotten. */
const FORGOTTEN_AFTER = 30;
const QUEUE = sql.id(QUEUE_SCHEMA);
const NOW = sql<Date>`now()`;

function problemOf(error: unknown): Problem {
  const known = error instanceof MantletError ? error : undefined;
  return {
    message: `On the worker ${hostname()}: ${known?.shortMessage ?? messageOf(error)}`,
    hint: known?.hint,
    isBadInput: known !== undefined && !(known instanceof UnavailableError),
  };
}

class Worker {
  private readonly id = randomUUID();
  private readonly inHand = new Map<string, AbortController>();

  constructor(
    private readonly line: Line,
    private readonly tasks: string[],
  ) {}

  /** An order that is not answered here goes to another worker, once its lease is over. */
  async carryOut(id: string, handler: Handler): Promise<void> {
    if (this.inHand.has(id)) return;
    const { database, sealer, server } = this.line;
    const open = database
      .updateTable('orders')
      .where('id', '=', id)
      .where(sql`coalesce(reply, problem)`, 'is', null);
    const order = await open.set({ held_at: NOW }).returning('body').executeTakeFirst();
    if (!order) return;
    const unwanted = new AbortController();
    this.inHand.set(id, unwanted);
    let answer: { reply: string } | { problem: string };
    try {
      const reply = await handler(JSON.parse(sealer.open(id, order.body)), unwanted.signal);
      answer = { reply: sealer.seal(`reply ${id}`, JSON.stringify(reply)) };
    } catch (error) {
      if (!unwanted.signal.aborted) server.log(lineOf(error));
      answer = { problem: JSON.stringify(problemOf(error)) };
    }
    try {
      if (!unwanted.signal.aborted) await open.set(answer).execute();
    } finally {
      this.inHand.delete(id);
    }
  }

  async announce(): Promise<void> {
    const station: Station = { host: hostname(), folder: process.cwd() };
    await this.line.database
      .insertInto('workers')
      .values({ id: this.id, tasks: this.tasks, station: JSON.stringify(station) })
      .onConflict((conflict) => conflict.column('id').doUpdateSet({ seen_at: NOW }))
      .execute();
  }

  async leave(): Promise<void> {
    await this.line.database.deleteFrom('workers').where('id', '=', this.id).execute();
  }

  /** Renews the leases, and stops the work that nobody waits for. */
  async holdOrders(): Promise<void> {
    const ids = [...this.inHand.keys()];
    if (ids.length === 0) return;
    const wanted = await this.line.database
      .updateTable('orders')
      .set({ held_at: NOW })
      .where('id', '=', anyOf(ids))
      .returning('id')
      .execute();
    for (const id of ids) if (!wanted.some((each) => each.id === id)) this.inHand.get(id)?.abort();
  }

  /** Drops what killed processes have left. */
  async tidy(): Promise<void> {
    const { database } = this.line;
    await database.deleteFrom('orders').where(isSilent('wanted_at', FORGOTTEN_AFTER)).execute();
    await database.deleteFrom('workers').where(isSilent('seen_at', FORGOTTEN_AFTER)).execute();
    await sql`SELECT FROM ${QUEUE}.complete_jobs(array(SELECT id FROM ${QUEUE}.jobs WHERE attempts > 0))`.execute(
      database,
    );
  }
}

/** Takes orders until the shift's signal is aborted. */
export async function work(line: Line, { handlers, concurrency, signal, onReady }: Shift): Promise<void> {
  const { server } = line;
  const tasks = TASKS.filter((task) => handlers[task]);
  const worker = new Worker(line, tasks.map(taskName));
  const taskList: TaskList = Object.fromEntries(
    tasks.map((task) => [
      taskName(task),
      (payload: unknown) => worker.carryOut((payload as { id: string }).id, handlers[task] as Handler),
    ]),
  );
  // It would report an outage once for each job, and the heartbeat does so once.
  const options = { schema: QUEUE_SCHEMA, logger: new Logger(() => () => {}) };
  // Two that start at once would both create the queue's tables.
  await line.database.transaction().execute(async (transaction) => {
    await sql`SELECT pg_advisory_xact_lock(${lockNumber('queue')})`.execute(transaction);
    await server.explained(() => runMigrations({ ...options, pgPool: server.pool(1) }));
  });
  const runner = await run({
    ...options,
    // It shuts down for good the first time that it cannot record the end of a job.
    pgPool: server.patientPool(4),
    taskList,
    concurrency,
    parsedCronItems: [],
    noHandleSignals: true,
    // Outside a batch, such a failure would be an unhandled rejection.
    preset: { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0, pollInterval: HEARTBEAT } },
  });
  // Its own promise may never settle after a failure.
  const hasGivenUp = once(runner.events, 'pool:gracefulShutdown');

  let isOver = false;
  const ended = Promise.race([signal.aborted || once(signal, 'abort'), hasGivenUp])
    .then(async () => {
      if (!signal.aborted)
        throw new UnavailableError('The queue has stopped.', { hint: 'Start the worker again.' });
      await Promise.all([worker.leave(), runner.stop()]);
    })
    .finally(() => (isOver = true));

  async function beat(): Promise<void> {
    for (let count = 0; !isOver; count++) {
      if (!signal.aborted) await worker.announce();
      if (count === 0) onReady();
      await worker.holdOrders();
      if (count % 10 === 0) await worker.tidy();
      await Promise.race([sleep(HEARTBEAT, 0, { ref: false }), ended]);
    }
  }
  await Promise.all([ended, beat()]);
}
