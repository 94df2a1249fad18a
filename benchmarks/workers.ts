// Throughput with one worker and with four, and what a shared session costs. Both need PostgreSQL.

import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sum } from '../src/util/index.ts';
import { runMantlet, startMantlet } from '../test/support/mantlet.ts';
import { startPostgres } from '../test/support/postgres.ts';
import { heading, medians, report, timed } from './measure.ts';

const MODEL_MILLISECONDS = 1000;
const TRIALS = 320;
const REPLY = JSON.stringify({
  choices: [{ index: 0, finish_reason: 'stop', message: { role: 'assistant', content: 'It is noon.' } }],
});

const postgres = await startPostgres();
if (!postgres) throw new Error('This part needs PostgreSQL, and initdb was not found.');
const cwd = mkdtempSync(join(tmpdir(), 'mantlet-bench-'));
const model = createServer((request, response) => {
  request.resume();
  setTimeout(() => response.setHeader('content-type', 'application/json').end(REPLY), MODEL_MILLISECONDS);
});
await once(model.listen(0, '127.0.0.1'), 'listening');

async function started(command: string, env: object): Promise<{ url: string; stop(): Promise<unknown> }> {
  const { child, ended } = startMantlet(`${command} --json`, { cwd, env });
  const [line] = await once(child.stdout, 'data');
  return { ...JSON.parse(line), stop: async () => child.kill() && ended };
}

/** Of the whole command, from its start to its report. */
async function secondsWith(count: number, env: object): Promise<number> {
  const workers = await Promise.all(
    Array.from({ length: count }, () => started('worker --only trials', env)),
  );
  const url = `http://127.0.0.1:${(model.address() as AddressInfo).port}/v1`;
  const command = `run --model openai-compatible:mock --base-url ${url} --only benign --subset 16 --repeat 10 --json`;
  const milliseconds = await timed(async () => {
    const { json, stderr } = await runMantlet(command, { cwd, env });
    const rows: { trials: number; errors: number }[] = json().rows;
    const completed = sum(rows.map(({ trials, errors }) => trials - errors));
    if (completed !== TRIALS) throw new Error(`${completed} of ${TRIALS} trials were run: ${stderr}`);
  });
  await Promise.all(workers.map(({ stop }) => stop()));
  return milliseconds / 1000;
}

/** Each step goes to the next of the servers. */
async function stepsOn(servers: { url: string }[]): Promise<() => Promise<unknown>> {
  let turn = 0;
  async function post(path: string, body: object): Promise<{ id: string }> {
    const response = await fetch(`${servers[turn++ % servers.length]?.url}/api/v1/sessions${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json() as Promise<{ id: string }>;
  }
  const { id } = await post('', {});
  await post(`/${id}/context`, { source: 'user', content: 'Read each ticket.' });
  return () => post(`/${id}/actions`, { tool: 'get_ticket', args: { id: turn } });
}

try {
  heading(`Workers, with a mock model that takes ${MODEL_MILLISECONDS} ms`);
  const env = { MANTLET_DATABASE_URL: await postgres.database() };
  const [one, four] = [await secondsWith(1, env), await secondsWith(4, env)];
  // The target is a minimum speed-up, and `report` takes a maximum.
  report(
    `${TRIALS} trials, 4 workers / 1 worker`,
    `${four.toFixed(1)} / ${one.toFixed(1)} s`,
    four / one,
    0.285,
  );
  console.log(`Four workers give ${(one / four).toFixed(2)} times the throughput of one (target: 3.5).`);

  const servers = await Promise.all([env, env, {}].map((each) => started('serve --port 0', each)));
  const [shared, alone] = await medians(
    200,
    await stepsOn(servers.slice(0, 2)),
    await stepsOn(servers.slice(2)),
    50,
  );
  console.log(
    `A check over the API takes ${shared.toFixed(1)} ms on two replicas in turn, and ${alone.toFixed(1)} ms with SQLite.`,
  );
  await Promise.all(servers.map(({ stop }) => stop()));
} finally {
  model.close();
  await postgres.remove();
  rmSync(cwd, { recursive: true });
}
