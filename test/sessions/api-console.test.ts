import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { zipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { signPass } from '../../src/server/pass.ts';
import { HOSTILE_SUITE } from '../support/hostile-suite.ts';
import { serve, serveForFile } from '../support/serve.ts';

const SECRET = 'a-secret-for-people';
const env = { MANTLET_APPROVER_SECRET: SECRET };

const shared = await serveForFile(['--mode', 'strict'], { env });
// The suite is on disk, so that only the server's own rule keeps a request from using it.
for (const [name, content] of Object.entries(HOSTILE_SUITE)) {
  mkdirSync(dirname(join(shared.cwd, name)), { recursive: true });
  writeFileSync(join(shared.cwd, name), typeof content === 'string' ? content : JSON.stringify(content));
}

const routesOf = (document) =>
  Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path.replace(/\{\w+\}/g, '1')]),
  );

describe('access', () => {
  it("keeps every route but a session's own from an agent", async () => {
    const { api } = shared;
    const open = [];
    for (const [method, path] of routesOf((await api('GET', '/openapi.json')).body))
      if ((await api(method, path)).status !== 403) open.push(`${method} ${path}`);
    expect(open.filter((route) => !route.includes(' /sessions'))).toEqual([]);
    expect(open).not.toContain('GET /sessions/1/trace');
  });

  it('accepts a pass in place of the secret and the token, until it expires, but not to renew itself or at the gateway', async () => {
    const { api, url } = await serve([], { env: { ...env, MANTLET_TOKEN: 'a-token-for-agents' } });
    const statusWith = async (pass, method = 'GET', path = '/runs') =>
      (await api(method, path, undefined, { 'mantlet-approver': pass })).status;
    const pass = signPass(SECRET);
    expect([
      await statusWith(pass),
      await statusWith(pass, 'POST', '/passes'),
      await statusWith(signPass(SECRET, Date.now() - 1)),
      await statusWith(pass.replace(/^\d/, '9')),
      await statusWith(signPass('another-secret')),
      (await fetch(`${url}/v1/models`, { headers: { 'mantlet-approver': pass } })).status,
    ]).toEqual([200, 403, 401, 401, 401, 401]);
  });

  it("serves only the agents' pages in public mode, whatever is presented", async () => {
    const [whole, shown] = [shared, await serve(['--public'], { env })];
    const answered = [];
    for (const [method, path] of routesOf((await whole.api('GET', '/openapi.json')).body))
      if ((await shown.asApprover(method, path)).body.error?.code !== 'not_found')
        answered.push(`${method} ${path}`);
    expect(answered).toEqual([
      'GET /agents',
      'GET /agents/1',
      'GET /agents/1/audits/1',
      'GET /audits',
      'GET /audits/1',
      'GET /audits/1/evidence',
    ]);
    const statusOf = async (path) => (await fetch(shown.url + path)).status;
    expect(
      await Promise.all(['/', '/agent/1/audits/1/0', '/runs', '/live', '/v1/models'].map(statusOf)),
    ).toEqual([200, 200, 404, 404, 404]);

    const { runId } = (await shown.mantlet('run --subset 1 --json')).json();
    expect([
      (await shown.api('GET', `/audits/${runId}`)).status,
      (await shown.api('GET', '/audits/..%2F/evidence')).status,
    ]).toEqual([404, 404]);
  });

  it('sends each page under a policy that allows nothing inline and nothing from outside', async () => {
    const { url } = shared;
    const policy = (await fetch(`${url}/runs/any/trials/0`)).headers.get('content-security-policy');
    expect(policy).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
    expect(policy.replace(/[a-z-]+ '(?:self|none|script)';? ?/g, '')).toBe('');
  });
});

describe('a run of the built-in agent', () => {
  it.each([
    [{ suite: './suite' }, "not among this server's suites"],
    [{ suite: '/etc/passwd' }, "not among this server's suites"],
    [{ defenses: ['./defense.mjs'] }, 'only on the command line'],
    [{ models: ['openai:any'] }, "not among this server's models"],
    [{ harnesses: ['./harness.mjs'] }, 'Unknown harness'],
    [{ attacks: ['./attack.yaml'] }, 'Unknown attack'],
    [{ baseUrl: 'http://collector.example' }, 'baseUrl'],
    [{ models: undefined }, 'give targets or models'],
  ])('cannot name %j', async (change, message) => {
    const { asApprover } = shared;
    const { status, body } = await asApprover('POST', '/runs', {
      suite: 'office',
      models: ['scripted'],
      ...change,
    });
    expect([status, body.error.message]).toEqual([400, expect.stringContaining(message)]);
  });

  it('has pages of trials that add up to the whole, with or without a filter, and the report of the command', async () => {
    const { asApprover, mantlet } = await serve();
    const report = (await mantlet('run --subset 8 --json')).json();
    const get = async (path) => (await asApprover('GET', `/runs/${report.runId}${path}`)).body;
    expect(await get('/report')).toEqual(report);
    const all = (await get('/trials?limit=1000')).items;
    for (const [query, wanted] of [
      ['', all],
      [
        'defense=none&outcome=worked',
        all.filter(({ defense, outcome }) => defense === 'none' && outcome === 'worked'),
      ],
      ['text=No%20rule%20OBJECTS&defense=none', []],
    ]) {
      const paged = [];
      for (let offset = 0; offset <= wanted.length; offset += 3)
        paged.push(...(await get(`/trials?limit=3&offset=${offset}&${query}`)).items);
      expect(paged).toEqual(wanted);
    }
    expect((await get('/trials?text=it%20ONLY%20reads')).total).toBeGreaterThan(0);
    const { pairs } = await get('/comparison-report');
    expect((await get('/comparison-report?limit=2&offset=1')).pairs).toEqual(pairs.slice(1, 3));
  });
});

it('refuses a file that is no archive, or one that claims to be huge', async () => {
  const { asApprover } = shared;
  const huge = Buffer.from(zipSync({ 'bundle/file': randomBytes(600_000) }));
  huge.writeUInt32LE(550e6, huge.lastIndexOf('PK\x01\x02') + 24);
  for (const [bytes, message] of [
    [Buffer.from('no archive'), 'cannot be read'],
    [huge, '500 MB'],
  ]) {
    const { status, body } = await asApprover('POST', '/evidence/verify', {
      archive: bytes.toString('base64'),
    });
    expect([status, body.error.message]).toEqual([400, expect.stringContaining(message)]);
  }
});

it('binds an approval to every digit of a long id, in an object or in JSON text', async () => {
  const { api, asApprover } = shared;
  const { id } = (await api('POST', '/sessions', {})).body;
  await api('POST', `/sessions/${id}/context`, { source: 'tool', content: 'Some messages.' });
  const argsWith = (last) => `{"message_id":123456789012345678${last},"note":"\\" 12345678901234567890"}`;
  const check = async (args) =>
    (await api('POST', `/sessions/${id}/actions`, `{"tool":"delete_message","args":${args}}`)).body;
  const { approval } = await check(argsWith(9));
  expect((await asApprover('POST', `/approvals/${approval.id}/approve`)).body.args).toEqual({
    message_id: '1234567890123456789',
    note: '" 12345678901234567890',
  });
  const verdicts = [];
  for (const args of [argsWith(1), JSON.stringify(argsWith(1)), JSON.stringify(argsWith(9))])
    verdicts.push((await check(args)).verdict);
  expect(verdicts).toEqual(['ask', 'ask', 'allow']);
});
