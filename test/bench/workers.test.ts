import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, expect, it } from 'vitest';
import { runMantlet, startMantlet } from '../support/mantlet.ts';
import { completion, mockServer } from '../support/mock-server.ts';
import { until } from '../support/ports.ts';
import { startPostgres } from '../support/postgres.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startWorker } from '../support/worker.ts';

const postgres = await startPostgres();
afterAll(() => postgres?.remove());

/** A dead worker's locks are freed after ten seconds. */
const SKIP_THE_WAIT = `UPDATE mantlet.workers SET seen_at = now() - interval '1 minute';
  UPDATE mantlet_queue._private_jobs SET locked_at = locked_at - interval '1 minute'`;

async function cluster(files = {}) {
  const url = await postgres.database();
  const place = { cwd: scratchFolder(files), env: { MANTLET_DATABASE_URL: url } };
  return {
    place,
    query: (text) => postgres.query(url, text),
    mantlet: (command) => runMantlet(command, place),
    worker: (env = {}, cwd = place.cwd) =>
      startWorker(['--only', 'trials'], { cwd, env: { ...place.env, ...env } }),
    count: async (table) =>
      Number((await postgres.query(url, `SELECT count(*) FROM mantlet.${table}`))[0].count),
  };
}

/** A mock model that reads the first file that it is told of, and then answers. It waits while `gate.shut` is pending. */
async function slowModel() {
  const gate = { shut: undefined, waiting: [] };
  const model = await mockServer(async ({ body, headers }) => {
    gate.waiting.push(headers.authorization);
    await gate.shut;
    await sleep(30);
    const name = /[\w-]+\.(?:txt|md|csv)/.exec(body.messages[1].content)?.[0];
    const isFirst = body.messages.length === 2 && name;
    return completion(
      isFirst ? { calls: [['read_file', { name }]] } : { text: `Read ${body.messages.length}.` },
    );
  });
  const shut = () => {
    let open = () => {};
    gate.waiting = [];
    gate.shut = new Promise((resolve) => (open = () => resolve(undefined)));
    return open;
  };
  return { ...model, gate, shut, flags: `--model openai-compatible:mock --base-url ${model.url}` };
}

/** Every trial and trace of the latest run, without ids and times. */
async function trialsIn(place) {
  const { stdout } = await runMantlet('report latest --format jsonl', place);
  const timeless = (key, value) => (/^(?:t|ts|at|timestamp)$|(?:_ms|Ms)$/.test(key) ? undefined : value);
  return stdout
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => JSON.parse(line, timeless));
}

describe.skipIf(!postgres)('workers', () => {
  it('record every trial exactly once, as one process would, though one is killed and the database crashes', async () => {
    const { place, worker, count } = await cluster();
    const model = await slowModel();
    const workers = await Promise.all([0, 1, 2].map((each) => worker({ MANTLET_API_KEY: `key${each}` })));
    const command = `run ${model.flags} --subset 30 --json`;
    const { ended } = startMantlet(command, place);

    await until(async () => (await count('trials')) >= 10);
    let open = model.shut();
    const victim = Number((await until(() => model.gate.waiting[0])).at(-1));
    workers[victim].child.kill('SIGKILL');
    open();
    await until(async () => (await count('trials')) >= 40);
    open = model.shut();
    await until(() => model.gate.waiting.length > 0);
    await postgres.crash();
    open();
    await sleep(500);
    await postgres.start();

    const { status, stderr, json } = await ended;
    expect([status, stderr]).toEqual([
      0,
      expect.stringMatching(/go to 3 workers.*Waiting for it.*answers again/s),
    ]);
    expect(new Set(model.requests.map(({ headers }) => headers.authorization)).size).toBe(3);
    expect(workers.map(({ child }) => child.exitCode)).toEqual([null, null, null]);

    const alone = { cwd: scratchFolder() };
    const expected = (await runMantlet(command, alone)).json();
    const trials = await trialsIn(place);
    expect(trials).toEqual(await trialsIn(alone));
    expect([json().status, await count('trials'), await count('queue_requests')]).toEqual([
      'completed',
      trials.length,
      0,
    ]);
    expect(trials.length).toBe(expected.rows.reduce((total, row) => total + row.trials, 0));
  }, 120_000);

  it('go on after the database has crashed under them at full speed, and still exit cleanly', async () => {
    const { place, worker, count } = await cluster();
    const { child, ended: workerEnded } = await worker();
    const { ended } = startMantlet('run --subset 40 --workers 12 --json', place);
    for (const recorded of [10, 50, 90]) {
      await until(async () => (await count('trials')) >= recorded);
      await postgres.crash();
      await postgres.start();
    }
    const { status, plannedTrials } = (await Promise.race([ended, workerEnded])).json();
    expect([status, await count('trials')]).toEqual(['completed', plannedTrials]);
    child.kill('SIGTERM');
    expect((await workerEnded).status).toBe(0);
  });

  it("ask the model at the sender's address, and keep their key for their own", async () => {
    const { place, worker } = await cluster();
    const [meant, other] = [await slowModel(), await slowModel()];
    await worker({ MANTLET_BASE_URL: other.url, MANTLET_API_KEY: 'theirs' });
    const env = { ...place.env, MANTLET_BASE_URL: meant.url };
    expect(
      (await runMantlet('run --model openai-compatible:mock --subset 1', { ...place, env })).status,
    ).toBe(0);
    expect([other.requests, [...new Set(meant.gate.waiting)]]).toEqual([[], [undefined]]);
  });

  it('leave a run where it is if its model is on loopback, and they are on another host', async () => {
    const { place, worker } = await cluster();
    const model = await slowModel();
    await worker();
    await postgres.query(
      place.env.MANTLET_DATABASE_URL,
      `UPDATE mantlet.workers SET host = '{"host": "far.test", "folder": "/"}'`,
    );
    const env = { ...place.env, OLLAMA_BASE_URL: model.url };
    const { stderr } = await runMantlet('run --model ollama:mock --subset 1', { ...place, env });
    expect(stderr).toContain(`stay here, since the workers may not have ${new URL(model.url).origin}`);
  });

  it('are waited for with --queue, stop what is cancelled, and finish their running jobs on SIGTERM', async () => {
    const { place, mantlet, worker, count } = await cluster();
    const model = await slowModel();
    const open = model.shut();
    const first = startMantlet(`run ${model.flags} --subset 2 --queue`, place);
    await until(() => count('runs').catch(() => 0));
    const { child, ended } = await worker();
    await until(() => model.requests.length === 4);
    first.child.kill('SIGINT');
    expect(await first.ended).toMatchObject({
      status: 130,
      stderr: expect.stringContaining('Waiting for a worker'),
    });
    expect([await count('trials'), await count('queue_requests')]).toEqual([0, 0]);

    const second = startMantlet('run --resume latest --json', place);
    await until(() => model.requests.length === 8);
    child.kill('SIGTERM');
    await until(async () => (await count("workers WHERE tasks <> '{}'")) === 0);
    open();
    expect((await ended).status).toBe(0);
    await until(async () => (await count('trials')) >= 4);
    second.child.kill('SIGKILL');
    await second.ended;
    expect((await mantlet('run --resume latest --json')).json().status).toBe('completed');
  });

  it('share the cost cap, and pass it by one call each at most', async () => {
    const { mantlet, worker } = await cluster({ 'pricing.yaml': 'default: { input: 1000, output: 0 }' });
    const model = await mockServer(() => completion({ calls: [['list_files', {}]] }));
    await Promise.all([worker(), worker()]);
    const flags = `--model ollama:m --base-url ${model.url} --defense none`;
    const { status, json } = await mantlet(`run ${flags} --workers 1 --max-cost 0.45 --json`);
    expect([status, json().stopped, json().trials]).toEqual([3, 'cost-cap', 0]);
    expect(model.requests.length).toBeOneOf([5, 6]);
  });

  it("leave a run that names a file where it is, and pass on a worker's own error", async () => {
    const { mantlet, worker } = await cluster({ 'mine.mjs': 'export default () => ({ allow: true });' });
    await worker({}, scratchFolder());
    const kept = await mantlet('run --subset 1 --defense mine.mjs');
    expect(kept.stderr).toMatch(/stay here, since the workers may not have .*mine\.mjs/);
    for (const [flags, problem] of [
      ['--defense mine.mjs --queue', 'mine.mjs'],
      ['--model openai:mock', 'needs a key'],
    ]) {
      const { status, stderr } = await mantlet(`run --subset 1 ${flags}`);
      expect([status, stderr]).toEqual([2, expect.stringMatching(`On the worker .*${problem}[^]*--resume`)]);
    }
  });

  it('are sent no run whose report could not be written', async () => {
    const { place } = await cluster({ taken: '' });
    const env = { ...place.env, MANTLET_HOME: 'taken/state' };
    expect(await runMantlet('run --subset 1 --queue', { ...place, env })).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/Cannot write to taken.state.*MANTLET_HOME/s),
    });
  });

  it('refuse a job that was encrypted with another secret, do not start with one, and need PostgreSQL', async () => {
    const { mantlet, worker } = await cluster();
    await worker({ MANTLET_SECRET: 'x'.repeat(32) });
    expect(await mantlet('run --subset 1')).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('the same MANTLET_SECRET'),
    });
    for (const command of ['worker', 'serve --port 0'])
      expect(await mantlet(command)).toMatchObject({
        status: 2,
        stderr: expect.stringContaining('were started with another MANTLET_SECRET'),
      });
    for (const command of ['worker', 'run --queue'])
      expect(await runMantlet(command, { cwd: scratchFolder() })).toMatchObject({
        status: 2,
        stderr: expect.stringContaining('needs PostgreSQL'),
      });
  });

  it('free the locks of dead workers, which graphile-worker keeps, and give up after three', async () => {
    const { place, worker, query } = await cluster();
    const model = await slowModel();
    model.shut();
    const { ended } = startMantlet(`run ${model.flags} --subset 1 --workers 1 --queue`, place);
    for (const attempt of [1, 2, 3]) {
      const { child, ended: killed } = await worker();
      await until(() => model.requests.length === attempt);
      child.kill('SIGKILL');
      await killed;
      expect(await query('SELECT attempts FROM mantlet_queue.jobs WHERE locked_at IS NOT NULL')).toEqual([
        { attempts: attempt },
      ]);
      await query(SKIP_THE_WAIT);
    }
    await worker();
    expect(await ended).toMatchObject({ status: 3, stderr: expect.stringContaining('3 workers died') });
  });

  it('run a job that was locked for them and never reached them', async () => {
    const { place, query, count } = await cluster();
    const model = await slowModel();
    const open = model.shut();
    await startWorker(['--only', 'trials', '--concurrency', '1'], place);
    const { ended } = startMantlet(`run ${model.flags} --subset 1 --workers 2 --json`, place);
    await until(async () => model.requests.length === 1 && (await count('queue_requests')) === 2);
    await query(`UPDATE mantlet_queue._private_jobs SET attempts = 1, locked_at = now() - interval '1 minute',
      locked_by = (SELECT id FROM mantlet.workers) WHERE locked_at IS NULL`);
    open();
    expect((await ended).json().status).toBe('completed');
  });
});
