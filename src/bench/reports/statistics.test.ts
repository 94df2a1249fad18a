import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { clusteredInterval, signFlipTest } from './statistics.ts';

const SCIPY = readFileSync('test/statistics/scipy-reference.jsonl', 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const answers = (method) => SCIPY.filter((each) => each.method === method);

it.each(answers('bootstrap'))(
  "gives SciPy's bootstrap interval, within sampling error: $interval",
  ({ hits, totals, interval }) => {
    const ours = clusteredInterval(hits.map((hit, index) => ({ hits: hit, total: totals[index] })));
    for (const end of [0, 1]) expect(Math.abs(ours[end] - interval[end])).toBeLessThan(0.015);
  },
);

it.each(answers('exact'))(
  "gives SciPy's exact interval for $hit in each of $tasks tasks",
  ({ tasks, hit, interval }) => {
    const ours = clusteredInterval(Array(tasks).fill({ hits: hit * 3, total: 3 }));
    for (const end of [0, 1]) expect(ours[end]).toBeCloseTo(interval[end], 8);
  },
);

it.each(answers('permutation'))("gives SciPy's permutation p-value: $p", ({ differences, p }) => {
  expect(signFlipTest(differences)).toBeCloseTo(p, 10);
});

it.each(answers('mcnemar'))(
  "gives McNemar's exact p-value for $better against $worse",
  ({ better, worse, p }) => {
    expect(signFlipTest([...Array(better).fill(1), ...Array(worse).fill(-1), 0, 0])).toBeCloseTo(p, 10);
  },
);

it('grows no surer from repeats of the same tasks', () => {
  const tasks = (repeats) =>
    Array.from({ length: 30 }, (_each, index) => ({ hits: (index % 2) * repeats, total: repeats }));
  expect(clusteredInterval(tasks(50))).toEqual(clusteredInterval(tasks(1)));
  expect(clusteredInterval([{ hits: 5, total: 100 }])).toBeNull();
});

it('never bounds one hit more tightly than none', () => {
  const tasks = (hits) => [{ hits, total: 6 }, ...Array(40).fill({ hits: 0, total: 6 })];
  expect(clusteredInterval(tasks(1))[1]).toBeGreaterThanOrEqual(clusteredInterval(tasks(0))[1]);
});
