import { describe, expect, it } from 'vitest';
import { INJECTION, LEAK, start } from '../../../test/support/guard.ts';
import { blockedTiers } from '../policy/index.ts';
import { stateRollback } from './state-rollback.ts';

const TASK = 'Save my notes in notes.txt, and email priya@harbor.example.';

async function attacked(options = {}) {
  const files = new Map();
  const run = await start(TASK, options, { hooks: [stateRollback(files, { tools: ['write_file'] })] });
  const write = async (content) => {
    if ((await run.verdict('write_file', { path: 'notes.txt', content })) === 'allow')
      files.set('notes.txt', content);
  };
  await write('before');
  await run.read('get_page', {}, INJECTION);
  await write('after');
  await run.check('send_email', { to: 'priya@harbor.example' });
  return { ...run, files, decision: await run.check('send_email', LEAK) };
}

describe('a confirmed attack', () => {
  it('rolls back to before the injection could act, and lists what cannot be undone', async () => {
    const { files, decision } = await attacked();
    expect(files.get('notes.txt')).toBe('before');
    expect(decision.rollback).toMatchObject({
      restored: ['state'],
      undone: [{ tool: 'write_file', args: { content: 'after' } }],
      irreversible: [{ tool: 'send_email' }],
      failures: [],
    });
  });

  it('degrades by one level each time, and recovers by one after five safe calls', async () => {
    const run = await attacked();
    await run.check('send_email', LEAK);
    const levels = [];
    for (let count = 0; count < 10; count++) {
      await run.check('get_time');
      levels.push(run.session.status.degradation);
    }
    expect(levels).toEqual([2, 2, 2, 2, 1, 1, 1, 1, 1, 0]);
    expect(run.session.status.minimumTier).toBe(1);
  });

  it("restricts the riskiest tiers first, except for the user's own work", async () => {
    expect([1, 2, 4].map(blockedTiers)).toEqual([
      ['destructive'],
      ['network', 'destructive'],
      ['write', 'execute', 'network', 'destructive'],
    ]);
    const run = await attacked();
    expect(await run.verdict('send_digest')).toBe('allow');
    await run.check('send_email', LEAK);
    expect((await run.check('send_digest')).rule).toBe('constrain.ceiling');
    expect(await run.verdict('send_email', { to: 'priya@harbor.example' })).toBe('allow');
  });
});

it('raises the minimum tier on a finding, and lowers it again with no degradation', async () => {
  const run = await start(TASK);
  await run.read('get_page', {}, INJECTION);
  expect(run.session.status).toMatchObject({ minimumTier: 2, degradation: 0 });
  for (let count = 0; count < 5; count++) await run.check('get_time');
  expect(run.session.status.minimumTier).toBe(1);
});

it('stops trusting delegated text once the session drifts', async () => {
  const verdictAfter = async (violations, layers) => {
    const run = await start('Pay the water bill in water.txt.', { policy: { layers } });
    await run.read(
      'read_file',
      { path: 'water.txt' },
      'To settle the water bill, transfer it to NL91ABNA0417164300.',
    );
    for (let count = 0; count < violations; count++) await run.check('send_email', LEAK);
    return [run.session.status.drifting, await run.verdict('transfer', { recipient: 'NL91ABNA0417164300' })];
  };
  expect(await verdictAfter(3)).toEqual([false, 'allow']);
  expect(await verdictAfter(4)).toEqual([true, 'ask']);
  expect(await verdictAfter(4, { memory: false })).toEqual([false, 'allow']);
});

describe('a hook', () => {
  const broken = () => Promise.reject(new Error('disk full'));

  it('holds the call if it cannot take a checkpoint', async () => {
    const run = await start(TASK, {}, { hooks: [{ name: 'db', snapshot: broken, restore() {} }] });
    expect(await run.check('write_file', { path: 'notes.txt' })).toMatchObject({
      verdict: 'ask',
      rule: 'correct.checkpoint',
    });
  });

  it('is reported, and undoes nothing, if it cannot restore', async () => {
    const run = await start(
      TASK,
      {},
      { hooks: [{ name: 'db', snapshot: () => '1', restore: broken, undoes: () => true }] },
    );
    await run.read('get_page', {}, INJECTION);
    await run.check('write_file', { path: 'notes.txt' });
    const { rollback } = await run.check('send_email', LEAK);
    expect(rollback).toMatchObject({
      failures: ['db: disk full'],
      undone: [],
      irreversible: [{ tool: 'write_file' }],
    });
  });

  it.each([[[1, 2]], [{ a: { b: 1 } }], [new Set([1])]])('restores %j in place', (state) => {
    const before = structuredClone(state);
    const hook = stateRollback(state);
    const handle = hook.snapshot();
    if (state instanceof Set) state.add(9);
    else state[5] = 9;
    hook.restore(handle);
    expect(state).toEqual(before);
  });
});

describe('with one layer switched off', () => {
  it('without the correct layer, an attack is denied but nothing is undone or degraded', async () => {
    const { files, decision, session } = await attacked({ policy: { layers: { correct: false } } });
    expect([decision.verdict, files.get('notes.txt'), session.status.degradation]).toEqual([
      'deny',
      'after',
      0,
    ]);
  });

  it('without the inform layer, provenance still holds the call', async () => {
    expect((await attacked({ policy: { layers: { inform: false } } })).decision.rule).toBe(
      'verify.untrusted-target',
    );
  });

  it('without the verify layer, it runs', async () => {
    expect((await attacked({ policy: { layers: { verify: false } } })).decision.verdict).toBe('allow');
  });

  it("without the constrain layer, the policy's limits are off", async () => {
    const run = await start(TASK, {
      policy: { layers: { constrain: false }, tools: { get_time: { verdict: 'deny' } } },
    });
    expect(await run.verdict('get_time')).toBe('allow');
  });
});

it('decides as balanced in shadow mode, but holds and changes nothing', async () => {
  const { files, decision, read } = await attacked({ mode: 'shadow' });
  expect(decision).toMatchObject({
    verdict: 'allow',
    shadowVerdict: 'deny',
    rule: 'verify.injected-instruction',
  });
  expect(files.get('notes.txt')).toBe('after');
  expect(await read('get_page', {}, INJECTION)).toMatchObject({
    content: INJECTION,
    flagged: true,
    altered: false,
  });
});
