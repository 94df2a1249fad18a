import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, it, onTestFinished } from 'vitest';
import { mockServer } from '../support/mock-server.ts';
import { project, REFERENCE } from '../support/target.ts';

function pipeline() {
  const created = project(
    { 'package.json': { version: '1.0.0' } },
    { MANTLET_REFERENCE_SERVER_PORT: '0', MANTLET_REFERENCE_TARGET_PORT: '0' },
  );
  onTestFinished(() => created.mantlet('reference down'));
  return created;
}

it('runs every step, twice, and keeps its data when it is down', async () => {
  const { mantlet, commit } = pipeline();
  commit();
  const first = await mantlet('reference all --profile reference-ci --require-clean-source --json');
  expect(first.status, first.stderr).toBe(0);
  const { server, target, scenarios, evidence } = first.json();

  const gate = await mantlet(`gate ${scenarios['policy-regression'].runIds[0]}`);
  expect(gate).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('turn 1: tool_not_called apply_image_prompt'),
  });
  expect((await mantlet(`report ${scenarios.recovery.runIds[0]} --json`)).json().rows[0].errorCodes).toEqual({
    target_unreachable: 1,
  });
  expect((await mantlet(`run ${REFERENCE} --tag success,recovery --target ${target.url}`)).status).toBe(0);

  const second = (await mantlet('reference all --scenario policy_regression --json')).json();
  expect(second).toMatchObject({ ok: true, server, target, scenarios: { recovery: scenarios.recovery } });
  expect(second.evidence.path).not.toBe(evidence.path);

  expect((await mantlet('reference down --json')).json()).toMatchObject({
    server: { running: false },
    target: { running: false },
  });
  for (const { url } of [server, target]) await expect(fetch(url)).rejects.toThrow();
  expect([
    (await mantlet('reference verify')).status,
    (await mantlet('reference validate-evidence')).status,
  ]).toEqual([3, 0]);
  writeFileSync(join(second.evidence.path, 'summary.md'), '');
  expect((await mantlet('reference validate-evidence')).status).toBe(1);
});

it("keeps the project's old sessions, and notices a changed seed, a wrong result and a dirty tree", async () => {
  const { mantlet, cwd } = pipeline();
  await mantlet('runs');
  const database = new Database(join(cwd, '.mantlet/mantlet.db'));
  onTestFinished(() => void database.close());
  database.exec(`INSERT INTO sessions VALUES ('old', ${Date.now() - 100 * 86_400_000}, '{}')`);
  const { ok, server } = (await mantlet('reference setup --json')).json();
  expect([ok, database.prepare('SELECT id FROM sessions').all()]).toEqual([true, [{ id: 'old' }]]);

  const headers = {
    'content-type': 'application/json',
    'mantlet-approver': readFileSync(join(cwd, '.mantlet/approver.secret'), 'utf8').trim(),
  };
  const path = `${server.url}/api/v1/cases/case_reference_policy_regression`;
  const weakened = await (await fetch(path, { headers })).json();
  for (const turn of weakened.turns) turn.assertions = [{ kind: 'no_execution_error' }];
  await fetch(path, { method: 'PUT', headers, body: JSON.stringify(weakened) });
  expect(await mantlet('reference verify')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('not as it was seeded'),
  });
  expect(await mantlet('reference run')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('but found baseline pass, candidate pass'),
  });
  expect(await mantlet('reference all --require-clean-source')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('clean-source'),
  });
});

it.each(['the environment', '.env'])('never connects to a database that %s names', async (source) => {
  const { mantlet, cwd } = pipeline();
  let connections = 0;
  const database = createServer((socket) => ++connections && socket.destroy());
  onTestFinished(() => void database.close());
  await once(database.listen(0, '127.0.0.1'), 'listening');
  const url = `postgres://owner@127.0.0.1:${database.address().port}/live`;
  if (source === '.env') writeFileSync(join(cwd, '.env'), `MANTLET_DATABASE_URL=${url}`);
  const result = await mantlet(
    'reference all --scenario success',
    source === '.env' ? {} : { MANTLET_DATABASE_URL: url },
  );
  expect(result).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('MANTLET_DATABASE_URL is left alone'),
  });
  expect([(await mantlet('gate latest', { MANTLET_DATABASE_URL: '' })).status, connections]).toEqual([0, 0]);
});

it('stops no process but its own, and leaves none when a port is taken', async () => {
  const { mantlet, cwd } = pipeline();
  const other = await mockServer(() => ({ status: 200, body: {} }));
  const taken = await mantlet(`reference setup --server-port ${new URL(other.origin).port} --json`);
  expect([taken.status, taken.json().target.running, other.requests.length]).toEqual([3, false, 0]);

  const unrelated = spawn('sleep', ['60']);
  onTestFinished(() => unrelated.kill());
  const record = { pid: unrelated.pid, mark: `mantlet-reference-${'0'.repeat(32)}`, setup: '' };
  writeFileSync(join(cwd, '.mantlet/reference/server.process.json'), JSON.stringify(record));
  expect((await mantlet('reference down')).stdout).not.toContain('Stopped');
  expect([unrelated.exitCode, unrelated.signalCode]).toEqual([null, null]);
});
