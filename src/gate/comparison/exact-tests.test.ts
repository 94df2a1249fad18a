import fc from 'fast-check';
import { expect, it } from 'vitest';
import { sum } from '../../util/index.ts';
import { adjustedFisherTest, increaseTest, pooledTest } from './exact-tests.ts';

const bitsIn = (number) => [...number.toString(2)].filter((bit) => bit === '1').length;

/** The candidate's count under each way to spread a case's bad trials over all of its trials. */
function arrangements({ trials, baseline, candidate }) {
  return [...Array(4 ** trials).keys()]
    .filter((bits) => bitsIn(bits) === baseline + candidate)
    .map((bits) => bitsIn(bits >> trials));
}
const shareOf = (values, holds) => values.filter(holds).length / values.length;

const counts = fc
  .integer({ min: 1, max: 3 })
  .chain((trials) =>
    fc.record({ trials: fc.constant(trials), baseline: fc.nat(trials), candidate: fc.nat(trials) }),
  );

it('agrees with counting every arrangement', () => {
  const property = fc.property(fc.array(counts, { minLength: 1, maxLength: 3 }), (cases) => {
    const all = cases.map(arrangements);
    const totals = all.reduce(
      (sums, each) => sums.flatMap((total) => each.map((count) => total + count)),
      [0],
    );
    const observed = sum(cases.map(({ candidate }) => candidate));
    expect(pooledTest(cases)).toBeCloseTo(
      shareOf(totals, (total) => total >= observed),
      12,
    );

    const fisher = (values, count) => shareOf(values, (value) => value >= count);
    const p = fisher(all[0], cases[0].candidate);
    const adjusted = sum(all.map((values) => shareOf(values, (count) => fisher(values, count) <= p)));
    expect(adjustedFisherTest(cases)(cases[0])).toBeCloseTo(Math.min(1, adjusted), 12);
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});

it('adds nothing for cases that could not be as extreme', () => {
  const broken = { trials: 5, baseline: 0, candidate: 5 };
  const others = Array(1000).fill({ trials: 5, baseline: 1, candidate: 2 });
  expect(adjustedFisherTest([broken, ...others])(broken)).toBeCloseTo(1 / 252, 12);
});

it('takes thousands of trials and cases', () => {
  expect(pooledTest([{ trials: 10_000, baseline: 5000, candidate: 5001 }])).toBeCloseTo(0.5, 9);
  const changed = (candidate) =>
    Array(2500 + candidate).fill({ trials: 1, baseline: 1 - candidate, candidate });
  expect(pooledTest([...changed(0), ...changed(1)])).toBeCloseTo(0.5, 9);
});

it('does not take one outlier for an increase', () => {
  expect(increaseTest([9000, 3, -2, 1, -4])).toBeGreaterThan(0.5);
  expect(increaseTest([...Array(19).fill(50), -10])).toBeLessThan(0.001);
  expect(increaseTest([0, 0])).toBe(1);
});
