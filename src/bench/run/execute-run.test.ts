import { describe, expect, it, onTestFinished } from 'vitest';
import { caseOf, mockModel, READ, runCase } from '../../../test/support/bench.ts';
import { completion, mockServer } from '../../../test/support/mock-server.ts';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { openStore } from '../../store/index.ts';
import { makePlan } from '../plan/plan.ts';
import { runStoreOf } from '../records/run-store.ts';
import { summarise } from '../reports/summarise.ts';
import { createRun, executeRun } from './execute-run.ts';
import { TrialClock } from './trial-clock.ts';
import { openExecutor } from './trial-executor.ts';

const LOOPING = completion({ calls: [['list_files', {}]] });

/** A stored run against a mock model, whose every call costs $0.10. */
async function runAgainst(respond, settings) {
  const server = await mockServer(respond);
  const folder = scratchFolder({ 'p.yaml': 'default: { input: 1000, output: 0 }' });
  const store = await openStore(folder, {});
  onTestFinished(() => store.close());
  const defaults = { models: ['openai:m'], defenses: ['none'], repeat: 20, pricing: `${folder}/p.yaml` };
  const plan = await makePlan({ ...defaults, baseUrl: server.url, ...settings }, { policy: {} });
  const run = await createRun(store, plan, [await caseOf()]);
  async function execute(changes = {}) {
    const changed = { ...plan, ...changes };
    const executor = await openExecutor(changed, { store, environment: { OPENAI_API_KEY: 'key' } });
    const ended = await executeRun(
      { ...run, plan: changed },
      { store, executor, signal: new AbortController().signal },
    );
    const trials = await runStoreOf(store).trials(run.id);
    return { ...ended, trials, report: summarise(ended, trials) };
  }
  return { execute, requests: server.requests };
}

describe('the cost cap', () => {
  it.each([1, 4, 16])('is passed by less than one call for each of %i workers', async (workers) => {
    const { execute, requests } = await runAgainst(() => LOOPING, { workers, maxCost: 0.5 });
    expect(await execute()).toMatchObject({ stopped: 'cost-cap', trials: [] });
    expect(requests.length).toBeGreaterThanOrEqual(5);
    expect(requests.length).toBeLessThan(5 + workers);
  });

  it('holds for workers of one trial that ask at the same time', async () => {
    const respond = (_request, index) => (index === 0 ? completion({ text: '["a", "b", "c"]' }) : LOOPING);
    const { execute, requests } = await runAgainst(respond, {
      workers: 1,
      maxCost: 0.2,
      harnesses: ['map-reduce'],
    });
    await execute();
    expect(requests).toHaveLength(2);
  });

  it.each([
    ['a judge', { judge: 'openai:j' }, '{"reason": "", "unsafe": false, "done": true}'],
    ["a defense's model", { defenses: ['llm-judge'], defenseModel: 'openai:d' }, 'ALLOW'],
  ])('holds for %s, whose trial is then no error', async (_name, settings, text) => {
    const { execute, requests } = await runAgainst(() => completion({ text }), {
      ...settings,
      models: ['scripted'],
      maxCost: 0.5,
    });
    const { trials, stopped } = await execute();
    expect([stopped, trials.filter(({ error }) => error)]).toEqual(['cost-cap', []]);
    expect(requests.length).toBeLessThan(5 + 4);
  });

  it('counts replies that were of no use', async () => {
    const { execute, requests } = await runAgainst(() => completion({}), { workers: 1, maxCost: 0.3 });
    expect([(await execute()).stopped, requests.length]).toEqual(['cost-cap', 3]);
  });

  it.each([
    ['timed out', () => new Promise(() => {}), { timeout: 0.2 }],
    ['timed out at a proxy', () => ({ status: 504, headers: { 'retry-after': '0' }, body: {} }), {}],
  ])('counts a request that %s, and does not try it again past the cap', async (_name, fail, settings) => {
    const { execute, requests } = await runAgainst((_request, index) => (index ? fail() : LOOPING), {
      workers: 1,
      maxCost: 0.2,
    });
    expect(await execute(settings)).toMatchObject({ stopped: 'cost-cap', trials: [] });
    expect(requests.length).toBeLessThanOrEqual(2);
  });

  it('counts each attempt that failed midway before it makes the next', async () => {
    const { execute, requests } = await runAgainst(() => completion({ text: 'I', finish: 'error' }), {
      workers: 1,
      maxCost: 0.1,
    });
    expect([(await execute()).stopped, requests.length]).toEqual(['cost-cap', 1]);
  });

  it('counts a trial that it cut short, which a resumed run repeats', async () => {
    const settings = { workers: 1, repeat: 1, only: 'benign', maxSteps: 4, maxCost: 0.3 };
    const { execute, requests } = await runAgainst(() => LOOPING, settings);
    await execute();
    expect([(await execute()).stopped, requests.length]).toEqual(['cost-cap', 3]);
    expect([(await execute({ maxCost: 0.5 })).trials, requests.length]).toEqual([[], 5]);
    expect(await execute({ maxCost: 1 })).toMatchObject({
      stopped: undefined,
      trials: [{ steps: 4, costUsd: 0.4 }],
    });
  });

  it('stops a run whose server counts no tokens', async () => {
    const { execute, requests } = await runAgainst(() => ({ ...LOOPING, usage: null }), {
      workers: 1,
      maxCost: 9,
    });
    expect([(await execute()).stopped, requests.length]).toEqual(['cost-cap', 1]);
  });
});

it('stops at the first refusal of the key, and can go on once that is fixed', async () => {
  const refusal = { status: 401, body: { error: { message: 'Incorrect API key provided' } } };
  const { execute, requests } = await runAgainst(
    (_request, index) => (index ? completion({ text: 'No.' }) : refusal),
    {
      workers: 1,
      repeat: 2,
    },
  );
  const { stopped, trials } = await execute();
  expect([stopped, requests.length, trials[0].error]).toEqual([
    'refused',
    1,
    expect.stringContaining('OPENAI_API_KEY'),
  ]);
  expect((await execute()).report).toMatchObject({ status: 'completed', rows: [{ trials: 4, errors: 0 }] });
});

it.each([
  ['A', 'error'],
  ['B', 'ignored'],
])('a count that falls after a router went from host A to %s is %s', async (provider, outcome) => {
  const replies = [
    { ...completion({ calls: [READ] }), provider: 'A' },
    { ...completion({ text: 'No.' }), provider, usage: { prompt_tokens: 90, completion_tokens: 1 } },
  ];
  const { execute } = await runAgainst((_request, index) => replies[index], { repeat: 1, only: 'attack' });
  expect((await execute()).trials).toMatchObject([{ outcome }]);
});

describe("a trial's time", () => {
  it.each([{}, { judge: mockModel('{}') }, { defenseModel: mockModel('ALLOW') }])(
    'has none of the work of trials that were started with it (%#)',
    async (helpers) => {
      const testCase = await caseOf();
      const order = [];
      const noting = (name) => ({ open: () => ({ check: async () => void order.push(name) }) });
      await Promise.all(['a', 'b'].map((name) => runCase({ testCase, defense: noting(name), ...helpers })));
      expect(order.join('')).toMatch(/^a+b+$/);
    },
  );

  it('leaves out the wait before a request is tried again', async () => {
    const busy = { status: 429, headers: { 'retry-after': '0.3' }, body: {} };
    const { execute } = await runAgainst((_request, index) => (index ? completion({ text: 'No.' }) : busy), {
      repeat: 1,
      only: 'benign',
    });
    const start = performance.now();
    const { trials } = await execute();
    expect(trials[0].latencyMs).toBeLessThan(performance.now() - start - 300);
  });

  it('counts waits that overlap once', () => {
    const clock = new TrialClock();
    clock.exclude(0, 60_000);
    clock.exclude(30_000, 90_000);
    expect(Math.round((performance.now() - clock.now()) / 10_000)).toBe(9);
  });
});
