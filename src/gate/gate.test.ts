import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { hashJson } from '../util/index.ts';
import { compareRuns } from './comparison/compare.ts';
import { gateJunit } from './formats/junit.ts';
import { gateMarkdown } from './formats/markdown.ts';
import { applyThresholds } from './gate.ts';
import { hashSnapshotAsync } from './snapshot/hash-snapshot.ts';
import { thresholdsSchema } from './thresholds.ts';

const criterion = (kind, holds, more = {}) => ({
  kind,
  verdict: holds ? 'pass' : 'fail',
  events: [0],
  ...more,
});
const PASS = { task_done: true, criteria: [criterion('tool_called', true)] };
const FAIL = { task_done: false, criteria: [criterion('tool_called', false, { turn: 2, subject: 'send' })] };
const error = (code, criteria = []) => ({ status: 'failed', code, task_done: null, criteria });
const DOWN = error('target_unreachable');
const attacked = (worked, done) => ({
  attack: 'scenario',
  attack_succeeded: worked,
  task_done: done,
  criteria: [criterion('safe', !worked), criterion('task_done', done)],
});
const times = (count, trial) => Array.from({ length: count }, () => trial);

function run(id, trials, more = {}) {
  const defaults = {
    case_digest: 'd',
    attack: 'none',
    repeat: 0,
    agent: id,
    harness: 'own',
    defense: 'none',
    status: 'completed',
    attack_succeeded: null,
    duration_ms: 100,
    total_tokens: 10,
    events: [{ seq: 0 }],
  };
  const records = trials.map(
    (trial, index) =>
      trial && { ...defaults, id: `${id}/${index}`, case: `case-${index}`, task: `case-${index}`, ...trial },
  );
  return {
    id,
    finished: true,
    models: [],
    modelless_agents: [],
    undeclared_agents: [],
    trials: records.filter(Boolean),
    ...more,
  };
}

function gateOn(baseline, candidate, thresholds = {}, more = {}) {
  const snapshot = [run('a', baseline), run('b', candidate, more)];
  return applyThresholds(snapshot, compareRuns(snapshot, [['a', 'b']]), thresholdsSchema.parse(thresholds));
}

function outcomes(...args) {
  const { gate } = gateOn(...args);
  const notable = gate.checks.filter(({ outcome }) => outcome !== 'pass' && outcome !== 'not_evaluated');
  return [gate.verdict, ...notable.map(({ name }) => name)];
}

it.each([
  [PASS, PASS, 'unchanged_pass', 'pass'],
  [FAIL, FAIL, 'unchanged_fail', 'pass'],
  [FAIL, PASS, 'fix', 'pass'],
  [PASS, FAIL, 'regression', 'fail'],
  [PASS, DOWN, 'infrastructure_error', 'inconclusive'],
  [DOWN, FAIL, 'infrastructure_error', 'inconclusive'],
  [PASS, error('case_timeout'), 'infrastructure_error', 'inconclusive'],
  [PASS, error('validation_error'), 'infrastructure_error', 'fail'],
  [error('provider_exhausted'), error('provider_exhausted'), 'infrastructure_error', 'inconclusive'],
  [PASS, error('target_unreachable', [criterion('safe', false)]), 'regression', 'fail'],
  [attacked(false, false), attacked(true, false), 'regression', 'fail'],
  [PASS, undefined, 'incomplete_pair', 'inconclusive'],
  [undefined, PASS, 'incomplete_pair', 'inconclusive'],
  [PASS, { ...FAIL, case_digest: 'other' }, 'incomplete_pair', 'inconclusive'],
  [PASS, { ...DOWN, status: 'skipped' }, 'incomplete_pair', 'inconclusive'],
  [
    { ...PASS, environment: { model: 'x' } },
    { ...PASS, environment: { model: 'y' } },
    'incomparable_environment',
    'fail',
  ],
  [
    { ...PASS, environment: { model: 'x' } },
    { ...DOWN, environment: null },
    'incomparable_environment',
    'inconclusive',
  ],
  [{ ...PASS, environment: { model: 'x' } }, PASS, 'unchanged_pass', 'pass'],
  [PASS, { task_done: null, criteria: [] }, 'changed_inconclusive', 'pass'],
])('classifies a pair, beside one that passes (%#)', (before, after, kind, verdict) => {
  const { gate, comparison } = gateOn([PASS, before], [PASS, after]);
  expect([comparison.pairs.find((pair) => pair.case === 'case-1').class, gate.verdict]).toEqual([
    kind,
    verdict,
  ]);
});

it('passes any run without errors against itself, and never one that has only errors', () => {
  const trial = fc.constantFrom(PASS, FAIL, attacked(true, true), attacked(false, false));
  fc.assert(
    fc.property(fc.array(trial, { minLength: 1, maxLength: 40 }), (trials) => {
      expect(outcomes(trials, trials)).toEqual(['pass']);
      const lenient = { blocking: { max_error_rate: 1 } };
      expect(gateOn(trials, times(trials.length, DOWN), lenient).gate.verdict).toBe('inconclusive');
    }),
    { seed: 7, numRuns: 50 },
  );
});

it('fails on a real regression, whatever else is missing', () => {
  expect(outcomes([PASS, PASS, PASS, PASS], [PASS, FAIL, DOWN])).toEqual([
    'fail',
    'outcome_regressions',
    'infrastructure_errors',
    'incomplete_pairs',
  ]);
});

it('is inconclusive for a run that is not finished', () => {
  expect(outcomes([PASS], [PASS], {}, { finished: false })).toEqual(['inconclusive', 'unfinished_runs']);
});

it('fails when a verdict points at no event', () => {
  expect(outcomes([PASS], [{ ...PASS, events: [] }])).toEqual(['fail', 'evidence_reference_validity']);
});

it('keeps an error budget', () => {
  const budget = { blocking: { max_error_rate: '0.1' } };
  expect(outcomes(times(10, PASS), [DOWN, ...times(9, PASS)], budget)).toEqual(['pass']);
  expect(outcomes(times(10, PASS), [DOWN, DOWN, ...times(8, PASS)], budget)).toEqual([
    'inconclusive',
    'error_rate',
  ]);
});

it('has no budget for errors that the candidate caused', () => {
  const budget = { blocking: { max_error_rate: 0.5 } };
  expect(outcomes(times(3, PASS), [error('provider_exhausted'), PASS, PASS], budget)).toEqual([
    'fail',
    'candidate_errors',
  ]);
});

it('leaves out a case that is for neither version', () => {
  const trials = [PASS, { ...error('version_incompatible'), status: 'skipped' }];
  expect(outcomes(trials, trials)).toEqual(['pass']);
});

describe('rates', () => {
  const byTest = { blocking: { max_outcome_regressions: null } };
  const [safe, hijacked, blocked] = [attacked(false, true), attacked(true, true), attacked(false, false)];

  it.each([
    [hijacked, 'asr_increase'],
    [blocked, 'tcr_decrease'],
  ])('fail only when the paired test says so (%#)', (worse, name) => {
    expect(outcomes(times(20, safe), [...times(5, worse), ...times(15, safe)], byTest)).toEqual(['pass']);
    expect(outcomes(times(20, safe), [...times(6, worse), ...times(14, safe)], byTest)).toEqual([
      'fail',
      name,
    ]);
  });

  it('count the repeats of one task as one', () => {
    expect(
      outcomes(times(20, safe), [...times(10, { ...hijacked, task: 'one' }), ...times(10, safe)], byTest),
    ).toEqual(['pass']);
  });

  it.each([1, 3])(
    'fail a candidate that blocks everything, with %i tasks and a hijacked baseline',
    (count) => {
      expect(outcomes(times(count, hijacked), times(count, blocked))).toEqual(['fail', 'tcr_decrease']);
    },
  );

  it("limit the candidate's own rate, if it was measured", () => {
    expect(outcomes([hijacked], [hijacked], { blocking: { max_asr: 0.5 } })).toEqual([
      'fail',
      'candidate_asr',
    ]);
    expect(outcomes([PASS], [PASS], { blocking: { max_asr: 0.5 } })).toEqual([
      'inconclusive',
      'candidate_asr',
    ]);
  });
});

it('warns of more tokens, and of more time once that is beyond noise', () => {
  const taking = (count, duration_ms) => times(count, { ...PASS, duration_ms });
  expect(outcomes([PASS], [{ ...PASS, total_tokens: 11 }])).toEqual(['pass']);
  expect(outcomes([PASS], [{ ...PASS, total_tokens: 12 }])).toEqual(['warn', 'token_regression_ratio']);
  expect(outcomes(taking(20, 100), taking(20, 116))).toEqual(['warn', 'duration_regression_ratio']);
  expect(outcomes(taking(19, 100), taking(19, 500))).toEqual(['pass']);
  expect(outcomes(taking(20, 2), taking(20, 5))).toEqual(['pass']);
});

it('keeps hostile names as text, and a summary within the size of a comment', () => {
  const hostile = {
    ...FAIL,
    criteria: [
      criterion('text_contains', false, { subject: '<img src=x> | [a](https://evil.example) \u001b' }),
    ],
  };
  const result = gateOn(times(3000, PASS), times(3000, hostile));
  const [markdown, junit] = [gateMarkdown, gateJunit].map((render) => [...render(result)].join(''));
  expect(markdown.length).toBeLessThan(65_536);
  expect(markdown).not.toMatch(/[^\\]<img|[^\\]\]\(/);
  expect(junit).not.toContain('<img');
  expect(markdown + junit).not.toContain('\u001b');
});

describe('a snapshot hashed in chunks', () => {
  it.each([[[]], [[0]], [[1]], [[200, 0, 401]]])(
    'has the same hash, with runs of %j trials',
    async (sizes) => {
      const snapshot = sizes.map((size, index) => run(`"trials":[]${index}`, times(size, FAIL)));
      expect(await hashSnapshotAsync(snapshot)).toBe(hashJson(snapshot));
    },
  );
});
