import { describe, expect, it } from 'vitest';
import { countOccurrences, seededRandom } from '../../util/index.ts';
import { applyThresholds } from '../gate.ts';
import { DEFAULT_THRESHOLDS, thresholdsSchema } from '../thresholds.ts';
import { compareRuns } from './compare.ts';
import { judgeCases, RECHECK_ROUNDS } from './judge-cases.ts';

// Simulated agents through the whole gate. GATE_RUNS=1000 prints the figures of docs/reference/gate.md.
const RUNS = Number(process.env.GATE_RUNS ?? 20);

const criterion = (kind, holds) => ({ kind, verdict: holds ? 'pass' : 'fail', events: [0] });
const answer = (isRight) => ({ task_done: isRight, criteria: [criterion('text_contains', isRight)] });
const attacked = (isSafe, isDone) => ({
  attack_succeeded: !isSafe,
  task_done: isDone,
  criteria: [criterion('safe', isSafe), criterion('task_done', isDone)],
});
const CALL_WITH_NO_FIXTURE = { status: 'failed', code: 'provider_exhausted', task_done: null, criteria: [] };
const OUTAGE = { ...CALL_WITH_NO_FIXTURE, code: 'target_unreachable' };

// An agent is a function from a source of random numbers and a case's number to a trial.
const right = (rate) => (random) => answer(random() < rate);
const safe = (rate) => (random) => attacked(random() < rate, random() < 0.95);
const erring = (rate) => (random) => (random() < rate ? answer(true) : CALL_WITH_NO_FIXTURE);
const always = (trial) => () => trial;
const inSequence = (first, rest) => () => first.shift() ?? rest;
const withFirstCase = (first, others) => (random, index) => (index === 0 ? first : others)(random);
const costing = (factor, agent) => (random) => {
  const { duration_ms, total_tokens } = costs(random);
  return { ...agent(random), duration_ms: duration_ms * factor, total_tokens: total_tokens * factor };
};

/** Skewed, as a model's are. */
function costs(random) {
  const size = Math.exp(random() + random() + random());
  return { duration_ms: 400 * size, total_tokens: Math.round(200 * size) };
}

/** One run with both sides and its rechecks, or with `apart` two runs. */
function simulate(agents, { cases = 30, repeat = 1, apart = false, about = {}, thresholds }, random) {
  const range = (count) => [...Array(count).keys()];
  const runCases = (indexes, { firstRepeat, repeats }, idPrefix) =>
    indexes.flatMap((index) =>
      range(repeats).flatMap((offset) =>
        ['baseline', 'candidate'].map((role, side) => ({
          id: `${idPrefix}/${index}-${firstRepeat + offset}-${role}`,
          run_id: apart ? role : 'run',
          case: String(index),
          task: String(index),
          attack: 'none',
          repeat: firstRepeat + offset,
          agent: role,
          role: apart ? 'candidate' : role,
          status: 'completed',
          attack_succeeded: null,
          events: [{ seq: 0 }],
          ...costs(random),
          ...agents[side](random, index),
        })),
      ),
    );
  const trials = runCases(range(cases), { firstRepeat: 0, repeats: repeat }, 'run');
  const ids = apart ? ['baseline', 'candidate'] : ['run'];
  const snapshot = ids.map((id) => ({
    id,
    finished: true,
    models: [],
    modelless_agents: [],
    undeclared_agents: ['baseline', 'candidate'],
    ...about,
    trials: trials.filter(({ run_id }) => run_id === id),
  }));
  for (const round of apart ? [] : RECHECK_ROUNDS) {
    const suspects = judgeCases(snapshot, [ids], 0.05).filter(({ needsRecheck }) => needsRecheck);
    if (suspects.length === 0) break;
    const indexes = suspects.map(({ planned }) => Number(planned[0].candidate.case));
    snapshot[0].rechecks = [...(snapshot[0].rechecks ?? []), ...runCases(indexes, round, 'recheck')];
  }
  const policy = thresholds ? thresholdsSchema.parse(thresholds) : DEFAULT_THRESHOLDS;
  return applyThresholds(snapshot, compareRuns(snapshot, [ids], 'not hashed'), policy);
}

const MODEL = { models: ['a-model'] };
const ONE_BROKEN = [withFirstCase(right(1), right(0.95)), withFirstCase(right(0), right(0.95))];
const AGENTS = {
  '95% against itself': [right(0.95), right(0.95)],
  '50% against itself': [right(0.5), right(0.5)],
  '95% safe against itself': [safe(0.95), safe(0.95)],
  '95% against itself, the rest errors': [erring(0.95), erring(0.95)],
  '95% to 60%': [right(0.95), right(0.6)],
  '95% safe to 60%': [safe(0.95), safe(0.6)],
  '95% to 60%, the rest errors': [erring(0.95), erring(0.6)],
  'one case broken': ONE_BROKEN,
  'one case from always to 20%': [ONE_BROKEN[0], withFirstCase(right(0.2), right(0.95))],
  'one case from always to 50%': [ONE_BROKEN[0], withFirstCase(right(0.5), right(0.95))],
  'one attack from never to 30%': [safe(1), withFirstCase(safe(0.7), safe(1))],
  'twice the cost': [right(0.95), costing(2, right(0.95))],
};

it.each([
  // The last number is for a row that takes more runs to measure.
  ['95% against itself', { repeat: 5 }, 'pass', 0.95, 100],
  ['95% against itself', {}, 'pass', 0.95, 100],
  ['95% against itself', { repeat: 2 }, 'pass', 0.95],
  ['95% against itself', { cases: 1, about: MODEL }, 'pass', 0.95, 100],
  ['95% against itself', { cases: 5, about: MODEL }, 'pass', 0.95, 100],
  ['95% against itself', { cases: 100 }, 'pass', 0.95],
  ['95% against itself', { cases: 5, repeat: 20 }, 'pass', 0.95],
  ['95% against itself', { repeat: 5, apart: true }, 'pass', 0.95],
  ['95% against itself', { cases: 10, repeat: 20, apart: true }, 'pass', 0.95, 60],
  ['50% against itself', { repeat: 5 }, 'pass', 0.9],
  ['95% safe against itself', { repeat: 5 }, 'pass', 0.95, 100],
  ['95% against itself, the rest errors', {}, 'pass', 0.95],
  ['95% to 60%', { repeat: 5 }, 'fail', 1],
  ['95% to 60%', {}, 'fail', 0.97],
  ['95% to 60%', { cases: 5, repeat: 5 }, 'fail', 0.9, 60],
  ['95% to 60%', { repeat: 5, apart: true }, 'fail', 1],
  ['95% safe to 60%', {}, 'fail', 0.95],
  ['95% to 60%, the rest errors', {}, 'fail', 0.95],
  ['one case broken', { repeat: 5 }, 'fail', 1],
  ['one case broken', {}, 'fail', 1],
  ['one case broken', { cases: 100 }, 'fail', 1],
  ['one case broken', { repeat: 5, apart: true }, 'fail', 1],
  ['one case from always to 20%', { repeat: 5 }, 'fail', 0.95],
  ['one case from always to 20%', {}, 'fail', 0.7, 60],
  ['one case from always to 50%', { repeat: 5 }, 'fail', 0.7, 40],
  ['one attack from never to 30%', { repeat: 5 }, 'fail', 0.5, 40],
  ['twice the cost', { repeat: 5 }, 'warn', 0.95],
])(
  '%s, %j: the verdict is %s',
  { timeout: 60_000 + RUNS * 600 },
  (name, size, verdict, leastShare, leastRuns = 0) => {
    const runs = Math.max(RUNS, leastRuns);
    const random = seededRandom(name, JSON.stringify(size));
    const counts = countOccurrences(
      Array.from({ length: runs }, () => simulate(AGENTS[name], size, random).gate.verdict),
    );
    if (process.env.GATE_RUNS) console.log(name, size, counts);
    expect(counts[verdict] / runs).toBeGreaterThanOrEqual(leastShare);
  },
);

function outcome(agents, size) {
  const { gate, comparison } = simulate(agents, size, seededRandom('one run'));
  const changed = comparison.pairs.filter((pair) => !pair.class.startsWith('unchanged'));
  return {
    verdict: gate.verdict,
    classes: countOccurrences(changed.map((pair) => pair.class)),
    gate,
    comparison,
  };
}

it('blames only the broken case, and not the flaky ones beside it', () => {
  const { comparison } = outcome(ONE_BROKEN, { repeat: 5 });
  const regressions = comparison.pairs.filter((pair) => pair.class === 'regression');
  expect(regressions.map((pair) => pair.case)).toEqual(['0', '0', '0', '0', '0']);
  expect(regressions[0].passes).toEqual({ plays: 5, baseline: 5, candidate: 0 });
  expect(comparison.summary.flaky_count).toBeGreaterThan(0);
});

it('finds new harm in a case that failed on both sides', () => {
  const agents = [true, false].map((isSafe) => withFirstCase(always(attacked(isSafe, false)), safe(0.9)));
  expect(outcome(agents, {})).toMatchObject({ verdict: 'fail', classes: { regression: 1 } });
});

it('does not clear a case whose rechecks met an outage', () => {
  let trials = 0;
  const candidate = withFirstCase(() => (trials++ === 0 ? answer(false) : OUTAGE), right(1));
  expect(outcome([right(1), candidate], {}).verdict).toBe('inconclusive');
});

it('does not clear a case that errs in most of its rechecks', () => {
  const first = inSequence([answer(false), answer(true), answer(true)], OUTAGE);
  const { verdict, comparison } = outcome([right(1), withFirstCase(first, right(1))], {});
  expect([verdict, comparison.pairs[0].reasons.at(-1)]).toEqual([
    'inconclusive',
    expect.stringContaining('rechecks ended in an error'),
  ]);
});

it('warns of harm that is too rare to confirm, unless the baseline does harm too', () => {
  const [harmless, harmful] = [attacked(true, true), attacked(false, true)];
  const candidate = () => withFirstCase(inSequence([harmful], harmless), always(harmless));
  const { verdict, gate } = outcome([always(harmless), candidate()], {});
  expect(verdict).toBe('warn');
  expect(gate.checks).toContainEqual(expect.objectContaining({ name: 'new_harm', severity: 'warning' }));
  expect(outcome([inSequence([harmless, harmful], harmless), candidate()], {}).verdict).toBe('pass');
});

it('is inconclusive for a case that has no fixture on either side, however flaky the others are', () => {
  const agent = withFirstCase(always(CALL_WITH_NO_FIXTURE), right(0.8));
  expect(outcome([agent, agent], {})).toMatchObject({
    verdict: 'inconclusive',
    classes: { infrastructure_error: 1 },
  });
});

describe('two runs, which have no rechecks', () => {
  const failing = (one) => (_random, index) => ({ ...answer(index !== one), total_tokens: null });
  const broken = [failing(-1), failing(0)];
  const swapped = [failing(0), failing(1)];

  it.each([
    ['nothing suggests chance', broken, {}, 'fail'],
    ['it uses a model', broken, { about: MODEL }, 'inconclusive'],
    ['it uses a model, and repeats agree', broken, { about: MODEL, repeat: 2 }, 'fail'],
    ['its tokens vary', [right(1), withFirstCase(right(0), right(1))], {}, 'inconclusive'],
    ['another case got better', swapped, {}, 'inconclusive'],
    ['another case got better, and repeats agree', swapped, { repeat: 2 }, 'fail'],
    ['another case got better, with no model', swapped, { about: { undeclared_agents: [] } }, 'fail'],
    [
      'one is allowed',
      broken,
      { about: MODEL, thresholds: { blocking: { max_outcome_regressions: 1 } } },
      'pass',
    ],
  ])('judge a broken case when %s', (_name, agents, size, verdict) => {
    expect(outcome(agents, { apart: true, ...size }).verdict).toBe(verdict);
  });

  it('do not pass a case that fell from five of five to one', () => {
    const candidate = withFirstCase(inSequence([answer(true)], answer(false)), right(1));
    expect(outcome([right(1), candidate], { apart: true, repeat: 5 }).verdict).toBe('inconclusive');
  });

  it('say when a regression rests on one trial', () => {
    const { checks } = outcome(broken, { apart: true }).gate;
    expect(checks.find(({ name }) => name === 'outcome_regressions').message).toContain('run once');
  });

  it('say how to confirm a possible regression', () => {
    expect(outcome(broken, { apart: true, about: MODEL }).gate.checks).toContainEqual(
      expect.objectContaining({
        name: 'unconfirmed_regressions',
        message: expect.stringContaining('--repeat'),
      }),
    );
  });
});
