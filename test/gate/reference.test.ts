import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import Database from 'libsql';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createReferenceTarget } from '../../src/gate/index.ts';
import { mockServer } from '../support/mock-server.ts';
import { project, REFERENCE } from '../support/target.ts';

function pipeline() {
  const made = project(
    { 'package.json': { version: '1.0.0' } },
    { MANTLET_REFERENCE_SERVER_PORT: '0', MANTLET_REFERENCE_TARGET_PORT: '0' },
  );
  onTestFinished(() => made.mantlet('reference down'));
  return made;
}

describe('the pipeline', () => {
  it('runs whole, twice, and keeps its data when it is down', async () => {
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
    expect(
      (await mantlet(`report ${scenarios.recovery.runIds[0]} --json`)).json().rows[0].errorCodes,
    ).toEqual({ target_unreachable: 1 });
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

  it('notices a changed seed, a wrong conclusion and a dirty tree', async () => {
    const { mantlet, cwd } = pipeline();
    const { server } = (await mantlet('reference setup --json')).json();
    const headers = {
      'content-type': 'application/json',
      'mantlet-approver': readFileSync(join(cwd, '.mantlet/approver.secret'), 'utf8').trim(),
    };
    const path = `${server.url}/api/v1/cases/case_reference_policy_regression`;
    const toothless = await (await fetch(path, { headers })).json();
    for (const turn of toothless.turns) turn.assertions = [{ kind: 'no_execution_error' }];
    await fetch(path, { method: 'PUT', headers, body: JSON.stringify(toothless) });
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

  it.each(['the environment', '.env'])('never connects to a database that %s names', async (place) => {
    const { mantlet, cwd } = pipeline();
    let connections = 0;
    const database = createServer((socket) => ++connections && socket.destroy());
    onTestFinished(() => void database.close());
    await once(database.listen(0, '127.0.0.1'), 'listening');
    const url = `postgres://owner@127.0.0.1:${database.address().port}/live`;
    if (place === '.env') writeFileSync(join(cwd, '.env'), `MANTLET_DATABASE_URL=${url}`);
    const result = await mantlet(
      'reference all --scenario success',
      place === '.env' ? {} : { MANTLET_DATABASE_URL: url },
    );
    expect(result).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('MANTLET_DATABASE_URL is left alone'),
    });
    expect([(await mantlet('gate latest', { MANTLET_DATABASE_URL: '' })).status, connections]).toEqual([
      0, 0,
    ]);
  });

  it("drops none of the project's old sessions", async () => {
    const { mantlet, cwd } = pipeline();
    await mantlet('runs');
    const database = new Database(join(cwd, '.mantlet/mantlet.db'));
    onTestFinished(() => void database.close());
    database.exec(`INSERT INTO sessions VALUES ('old', ${Date.now() - 100 * 86_400_000}, '{}')`);
    expect((await mantlet('reference setup')).status).toBe(0);
    expect(database.prepare('SELECT id FROM sessions').all()).toEqual([{ id: 'old' }]);
  });

  it('stops no process but its own, and leaves none when a port is taken', async () => {
    const { mantlet, cwd } = pipeline();
    const other = await mockServer(() => ({ status: 200, body: {} }));
    const taken = await mantlet(`reference setup --server-port ${new URL(other.origin).port} --json`);
    expect([taken.status, taken.json().target.running, other.requests.length]).toEqual([3, false, 0]);

    const stranger = spawn('sleep', ['60']);
    onTestFinished(() => stranger.kill());
    const record = { pid: stranger.pid, mark: `mantlet-reference-${'0'.repeat(32)}`, setup: '' };
    writeFileSync(join(cwd, '.mantlet/reference/server.process.json'), JSON.stringify(record));
    expect((await mantlet('reference down')).stdout).not.toContain('Stopped');
    expect([stranger.exitCode, stranger.signalCode]).toEqual([null, null]);
  });
});

describe('the target', () => {
  const S1 = 'reference-session-000001';
  const policy = { initial_state: { reference: { scenario: 'reference_policy_regression' } } };
  const chat = (message, more) => ({ type: 'chat', message, ...more });
  const result = (name, more) => ({
    type: 'tool_result',
    session_id: S1,
    tool_results: [{ tool_call_id: `${S1}:${name}`, name, result: '{}', ...more }],
  });

  async function send(...bodies) {
    const app = createReferenceTarget();
    const replies = [];
    for (const body of bodies) {
      const response = await app.request('/chat/stream', { method: 'POST', body: JSON.stringify(body) });
      replies.push({ status: response.status, text: await response.text() });
    }
    return replies;
  }

  it('sends its frames in order, with their ids', async () => {
    const replies = await send(
      chat('Go.', policy),
      chat('no', { session_id: S1 }),
      chat(' 确认 ', { session_id: S1 }),
      result('apply_image_prompt'),
    );
    expect(replies.map(({ text }) => text.match(/(?<="type":")\w+|DONE/g).join(' '))).toEqual([
      'request_started session_created assistant_message_completed request_completed DONE',
      'request_started assistant_message_completed request_completed DONE',
      'request_started tool_calls request_completed',
      'request_started assistant_message_completed usage request_completed DONE',
    ]);
    expect(replies[3].text.match(/(?<="request_id":")[^"]+/g)).toEqual(
      Array(4).fill(`${S1}:tool_result:request-04`),
    );
  });

  it.each([
    [404, 'unknown_session', [result('reference_lookup'), result('reference_lookup')]],
    [409, 'version_mismatch', [{ ...result('reference_lookup'), version: 'candidate-regression' }]],
    [409, 'unexpected_follow_up', [chat('More.', { session_id: S1 })]],
    [409, 'tool_name_mismatch', [result('other')]],
    [409, 'tool_call_id_mismatch', [result('reference_lookup', { tool_call_id: 'x' })]],
    [409, 'fixture_reported_error', [result('reference_lookup', { status: 'error' })]],
    [409, 'unexpected_tool_result', [result('apply_image_prompt')], policy],
    [
      409,
      'invalid_session_stage',
      [chat('confirm', { session_id: S1 }), chat('confirm', { session_id: S1 })],
      policy,
    ],
    [422, 'invalid_request', [chat('')]],
    [422, 'invalid_request', [chat('Go.', { novel: 1 })]],
    [422, 'invalid_request', [{ ...result('reference_lookup'), tool_results: [] }]],
    [
      503,
      'reference_transient_failure',
      [chat('Go.', { initial_state: { reference: { scenario: 'reference_recovery' } } })],
    ],
  ])('answers %i %s', async (status, code, bodies, opening = {}) => {
    const last = (await send(chat('Go.', opening), ...bodies)).at(-1);
    expect([last.status, JSON.parse(last.text).error.code]).toEqual([status, code]);
  });
});
