import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import manifest from '../../../../package.json' with { type: 'json' };
import { MantletError, UnavailableError } from '../../../util/index.ts';
import type { Station, Task } from '../../queue.ts';
import { QUEUE_SCHEMA } from '../migrations.ts';
import { anyOf, HEARTBEAT, isSilent, LEASE, type Line, type Problem, taskName } from './line.ts';

const MOST_LOSSES = 3;
const QUEUE = sql.id(QUEUE_SCHEMA);

interface Waiting {
  task: Task;
  body: string;
  losses: number;
  resolve(reply: unknown): void;
  reject(error: unknown): void;
}

function errorOf({ message, hint, isBadInput }: Problem): MantletError {
  return new (isBadInput ? MantletError : UnavailableError)(message, { hint });
}

/** Posts orders, and watches over them until each has its reply. */
export class Sender {
  private readonly waiting = new Map<string, Waiting>();
  private readonly crews = new Map<Task, { at: number; stations: Promise<Station[]>; isMissed: boolean }>();
  private isWatching = false;
  private busyAt = 0;

  constructor(private readonly line: Line) {}

  workers(task: Task): Promise<Station[]> {
    const known = this.crews.get(task);
    if (known && Date.now() - known.at < HEARTBEAT) return known.stations;
    const stations = this.line.database
      .selectFrom('workers')
      .select('station')
      .where(sql<boolean>`${taskName(task)} = any(tasks) AND NOT ${isSilent('seen_at', LEASE)}`)
      .execute()
      .then((rows) => rows.map(({ station }): Station => JSON.parse(station)));
    this.crews.set(task, { isMissed: false, ...known, at: Date.now(), stations });
    return stations;
  }

  async ask(task: Task, order: unknown, signal: AbortSignal): Promise<unknown> {
    // The first worker makes the queue's own tables.
    while (!(await this.hasWorkers(task))) await sleep(HEARTBEAT / 4, 0, { signal });
    signal.throwIfAborted();
    const id = randomUUID();
    const body = this.line.sealer.seal(id, JSON.stringify(order));
    await this.post(id, task, body);
    const abort = (): void => this.waiting.get(id)?.reject(signal.reason);
    try {
      return await new Promise((resolve, reject) => {
        this.waiting.set(id, { task, body, losses: 0, resolve, reject });
        signal.addEventListener('abort', abort);
        if (signal.aborted) abort();
        void this.watch();
      });
    } finally {
      signal.removeEventListener('abort', abort);
      this.waiting.delete(id);
      // This also stops a worker that has it in hand. One that stays is dropped by the workers.
      await this.line.database
        .deleteFrom('orders')
        .where('id', '=', id)
        .execute()
        .catch(() => {});
    }
  }

  private async hasWorkers(task: Task): Promise<boolean> {
    const isMissed = (await this.workers(task)).length === 0;
    const crew = this.crews.get(task);
    if (isMissed && !crew?.isMissed)
      this.line.server.log(
        `Waiting for a worker of version ${manifest.version} that takes ${task}. To start one: mantlet worker`,
      );
    if (crew) crew.isMissed = isMissed;
    return !isMissed;
  }

  /** A job with the same key is replaced, even if a lost worker has it locked. */
  private async post(id: string, task: Task, body: string): Promise<void> {
    const { database } = this.line;
    const placed = database
      .insertInto('orders')
      .values({ id, body })
      .onConflict((conflict) => conflict.column('id').doUpdateSet({ held_at: sql`now()` }));
    await database
      .with('placed', () => placed.returning('id'))
      .selectFrom('placed')
      .select(
        sql`(${QUEUE}.add_job(${taskName(task)}, json_build_object('id', id), job_key => id, max_attempts => 1)).id`.as(
          'job',
        ),
      )
      .execute();
    this.busyAt = Date.now();
  }

  private async watch(): Promise<void> {
    if (this.isWatching) return;
    this.isWatching = true;
    try {
      for (let checkedAt = Date.now(); this.waiting.size > 0; ) {
        await this.collect();
        if (Date.now() - checkedAt > HEARTBEAT) {
          await this.repostLost();
          checkedAt = Date.now();
        }
        // Quick work is asked after often, and slow work is late by a twentieth at most.
        await sleep(Math.min(250, 2 + (Date.now() - this.busyAt) / 20));
      }
    } catch (error) {
      for (const { reject } of this.waiting.values()) reject(error);
    } finally {
      this.isWatching = false;
    }
  }

  private async collect(): Promise<void> {
    const { database, sealer } = this.line;
    const rows = await database
      .selectFrom('orders')
      .select(['id', 'reply', 'problem'])
      .where('id', '=', anyOf(this.waiting.keys()))
      .where(sql`coalesce(reply, problem)`, 'is not', null)
      .execute();
    for (const { id, reply, problem } of rows) {
      const order = this.waiting.get(id);
      if (reply === null) order?.reject(errorOf(JSON.parse(String(problem))));
      else order?.resolve(JSON.parse(sealer.open(`reply ${id}`, reply)));
    }
  }

  /** An order is lost when it has no reply, no worker shows that it holds it, and no job for it is waiting or just taken. */
  private async repostLost(): Promise<void> {
    const ids = [...this.waiting.keys()];
    const rows = await this.line.database
      .updateTable('orders')
      .set({ wanted_at: sql`now()` })
      .where('id', '=', anyOf(ids))
      .returning([
        'id',
        sql<boolean>`coalesce(reply, problem) IS NULL AND ${isSilent('held_at', LEASE)} AND NOT EXISTS (
          SELECT FROM ${QUEUE}.jobs WHERE key = orders.id
            AND (attempts = 0 OR locked_at > now() - make_interval(secs => ${LEASE})))`.as('isLost'),
      ])
      .execute();
    const inOrder = new Set(rows.flatMap(({ id, isLost }) => (isLost ? [] : id)));
    for (const id of ids) {
      const order = this.waiting.get(id);
      if (!order || !(await this.hasWorkers(order.task)) || inOrder.has(id)) continue;
      if (++order.losses < MOST_LOSSES) await this.post(id, order.task, order.body);
      else
        order.reject(
          new UnavailableError(`${MOST_LOSSES} workers in turn were lost over the same piece of work.`, {
            hint: "See the workers' logs, and whether they ran out of memory.",
          }),
        );
    }
  }
}
