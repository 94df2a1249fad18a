import { once } from 'node:events';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { until } from '../../../../test/support/ports.ts';
import { startPostgres } from '../../../../test/support/postgres.ts';
import { openPostgres } from '../open-postgres.ts';

const postgres = await startPostgres();
afterAll(() => postgres?.remove());

/** Starts a worker that has room for two jobs, and sends it one. */
async function runOneJob(handler) {
  const url = await postgres.database();
  const store = await openPostgres(url, undefined, () => {});
  const stop = new AbortController();
  const { signal } = stop;
  const { queue } = store.cluster;
  let worker: Promise<void>;
  await new Promise<void>((onReady) => {
    worker = queue.work({ handlers: { trials: handler }, concurrency: 2, signal, onReady });
  });
  onTestFinished(async () => {
    stop.abort();
    await worker;
    await store.close();
  });
  return { result: queue.run('trials', {}, signal), query: (text) => postgres.query(url, text) };
}

const UNLOCK = 'UPDATE mantlet_queue._private_jobs SET locked_at = NULL, locked_by = NULL';

describe.skipIf(!postgres)('the queue', () => {
  it('does not start a job again on the worker that lost its lock and still runs it', async () => {
    const gate = new EventTarget();
    let starts = 0;
    const { result, query } = await runOneJob(async () => {
      starts++;
      await once(gate, 'open');
      return starts;
    });
    await until(() => starts === 1);
    await query(UNLOCK);
    await until(async () => (await query('SELECT attempts FROM mantlet_queue.jobs'))[0].attempts === 2);
    gate.dispatchEvent(new Event('open'));
    expect(await result).toBe(1);
  });

  it('cancels a job whose request expired, and runs it again under another key', async () => {
    const signals: AbortSignal[] = [];
    const { result, query } = await runOneJob(async (_job, signal) => {
      const attempt = signals.push(signal);
      if (!signals[0].aborted) await once(signals[0], 'abort');
      const [{ id }] = attempt > 1 ? await query('SELECT id FROM mantlet.queue_requests') : [{}];
      return { attempt, id };
    });
    await until(() => signals.length === 1);
    const [expired] = await query('DELETE FROM mantlet.queue_requests RETURNING id');
    const { attempt, id } = await result;
    expect(attempt).toBe(2);
    expect(id).not.toBe(expired.id);
  });
});
