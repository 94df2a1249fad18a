import { expect, it } from 'vitest';
import { serve } from '../support/serve.ts';
import { mockAgent, NEVER, oneTurn, says } from '../support/target.ts';

const targetAt = ({ origin }, more = {}) => ({
  name: 'Agent',
  driver_type: 'http_sse',
  endpoint: origin,
  ...more,
});

it('saves, pages, replaces and deletes cases, for the approver alone', async () => {
  const { api, asApprover } = await serve();
  for (const path of ['/cases', '/targets', '/profiles', '/runs', '/runs/latest/report'])
    expect((await api('GET', path)).status).toBe(403);
  expect((await api('POST', '/runs', {})).status).toBe(403);

  expect(await asApprover('POST', '/cases', oneTurn())).toMatchObject({
    status: 201,
    body: { id: 'greets' },
  });
  expect((await asApprover('POST', '/cases', oneTurn())).status).toBe(409);
  const odd = `/cases/${encodeURIComponent("z/é'\0")}`;
  for (const name of ['First', 'Second']) await asApprover('PUT', odd, oneTurn({}, { name }));
  expect((await asApprover('GET', '/cases?limit=1&offset=1')).body).toMatchObject({
    items: [{ name: 'Second' }],
    total: 2,
    limit: 1,
    offset: 1,
  });
  expect([(await asApprover('DELETE', odd)).status, (await asApprover('GET', odd)).status]).toEqual([
    204, 404,
  ]);
  const bad = await asApprover(
    'POST',
    '/cases',
    oneTurn({ assertions: [{ kind: 'text_regex', value: '(' }] }),
  );
  expect(bad).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining('turns.0.assertions.0.value') } },
  });
});

it('executes a run, and gates it as the command line does', async () => {
  const agent = await mockAgent(({ version }) => says(version === 'new' ? 'No' : 'Hi'));
  const { asApprover, mantlet } = await serve([], { env: { MANTLET_TARGET_KEY: 'opensesame' } });
  await asApprover('POST', '/cases', oneTurn({}, { tags: ['smoke'] }));
  await asApprover('POST', '/cases', oneTurn({}, { id: 'untagged' }));
  await asApprover('POST', '/targets', targetAt(agent, { secret_ref: 'env:MANTLET_TARGET_KEY' }));
  const targets = [
    { target_id: 'agent', version: 'new' },
    { role: 'baseline', inline_target: targetAt(agent), version: 'old' },
  ];
  const { id } = (await asApprover('POST', '/runs', { selector: { tags: ['smoke'] }, targets })).body;
  await expect
    .poll(async () => (await asApprover('GET', `/runs/${id}`)).body, { timeout: 30_000 })
    .toMatchObject({ status: 'completed', recordedTrials: 2 });

  expect(agent.requests.find(({ body }) => body.version === 'new').headers.authorization).toBe(
    'Bearer opensesame',
  );
  expect((await asApprover('GET', `/runs/${id}/trials/1`)).body.trial).toMatchObject({
    role: 'candidate',
    taskDone: false,
  });
  const { verdict, result_hash } = (await mantlet(`gate ${id} --json`)).json();
  expect([verdict, (await asApprover('POST', `/runs/${id}/gate`, {})).body.result_hash]).toEqual([
    'fail',
    result_hash,
  ]);
  expect(
    (await asApprover('POST', `/runs/${id}/gate`, { policy: { blocking: { max_outcome_regressions: 1 } } }))
      .body.verdict,
  ).toBe('pass');
  expect((await asApprover('GET', '/runs/none/report')).status).toBe(404);
});

it('lets no request name a file, or a variable of the server', async () => {
  const agent = await mockAgent(() => says('Hi'));
  const { asApprover } = await serve();
  const start = async (inline_target, more) =>
    (await asApprover('POST', '/runs', { suite: 'office', targets: [{ inline_target }], ...more })).body.error
      .message;
  expect(await start({ name: 'a', driver_type: 'module', module: 'a.js' })).toContain(
    'only on the command line',
  );
  expect(await start(targetAt(agent), { defenses: ['a.js'] })).toContain('only on the command line');
  expect(await start(targetAt(agent), { suite: '.' })).toContain('suite');
  expect(await start(targetAt(agent, { secret_ref: 'env:PATH' }))).toContain('MANTLET_TARGET_');
  expect(
    await start(
      targetAt(agent, { versions: [{ version: '1', options: { request_headers: { A: 'env:PATH' } } }] }),
    ),
  ).toContain('MANTLET_TARGET_');
  expect(agent.requests).toEqual([]);
});

it('cancels a run, which can then be resumed but not exported', async () => {
  let isStuck = true;
  const agent = await mockAgent(() => (isStuck ? NEVER : says('Hi')));
  const { asApprover, mantlet } = await serve();
  await asApprover('POST', '/cases', oneTurn());
  const { id, status } = (
    await asApprover('POST', '/runs', { case_ids: ['greets'], targets: [{ inline_target: targetAt(agent) }] })
  ).body;
  expect([status, (await asApprover('POST', `/runs/${id}/cancel`)).body]).toEqual([
    'running',
    expect.objectContaining({ status: 'interrupted', recordedTrials: 0 }),
  ]);
  expect((await mantlet(`evidence export ${id} --out out`)).stderr).toContain('not finished');
  isStuck = false;
  expect((await mantlet(`run --resume ${id}`)).status).toBe(0);
});
