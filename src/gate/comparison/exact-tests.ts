import type { Role } from '../../bench/index.ts';
import { groupBy, sum } from '../../util/index.ts';

// One-sided permutation tests of "the candidate goes wrong more often". If both sides are alike, the bad plays of a
// case could as well have fallen on any of its plays, however easy or hard the case is.

/** How many plays of one case went wrong on each side, out of `plays` on each. */
export interface Counts extends Record<Role, number> {
  plays: number;
}

/** The chance of each whole number from `first` on. */
interface Distribution {
  first: number;
  chances: number[];
}

const NEGLIGIBLE = 1e-18;
/** Equal chances may differ by a rounding error. */
const TOLERANCE = 1 + 1e-9;

/** The hypergeometric distribution of the candidate's share of the bad plays. It is symmetric about half of them. */
function distributionOf({ plays, baseline, candidate }: Counts): Distribution {
  const total = baseline + candidate;
  const most = Math.min(total, plays);
  const upper = [1];
  for (let count = Math.ceil(total / 2); count < most; count++) {
    const ratio = ((plays - count) * (total - count)) / ((count + 1) * (plays - total + count + 1));
    upper.push((upper.at(-1) ?? 0) * ratio);
  }
  const weights = [...upper.slice(total % 2 === 0 ? 1 : 0).reverse(), ...upper];
  const whole = sum(weights);
  return { first: total - most, chances: weights.map((weight) => weight / whole) };
}

function convolve(a: Distribution, b: Distribution): Distribution {
  const chances = new Array<number>(a.chances.length + b.chances.length - 1).fill(0);
  for (const [i, x] of a.chances.entries())
    for (const [j, y] of b.chances.entries()) chances[i + j] = (chances[i + j] ?? 0) + x * y;
  // Without its far tails, a sum over thousands of cases stays short.
  const start = chances.findIndex((chance) => chance > NEGLIGIBLE);
  const end = chances.findLastIndex((chance) => chance > NEGLIGIBLE) + 1;
  return { first: a.first + b.first + start, chances: chances.slice(start, end) };
}

const chanceOfAtLeast = (count: number, { first, chances }: Distribution): number =>
  sum(chances.slice(Math.max(0, count - first)));

/** The p-value of all cases together: the exact Cochran-Mantel-Haenszel test. */
export function pooledTest(cases: Counts[]): number {
  const total = cases.map(distributionOf).reduce(convolve, { first: 0, chances: [1] });
  return Math.min(1, chanceOfAtLeast(sum(cases.map(({ candidate }) => candidate)), total));
}

/**
 * Returns Fisher's exact test for one of these cases, adjusted for there being many: the p-value adds up each case's
 * chance of a result as extreme. Unlike Bonferroni's factor, this charges nothing for a case that failed too rarely
 * to give such a result.
 */
export function adjustedFisherTest(cases: Counts[]): (one: Counts) => number {
  const alike = groupBy(cases, ({ plays, baseline, candidate }) => `${plays} ${baseline + candidate}`);
  const groups = [...alike.values()].map((group) => {
    let tail = 0;
    const possible = distributionOf(group[0])
      .chances.reverse()
      .map((chance) => (tail += chance));
    return { size: group.length, possible };
  });
  return (one) => {
    const p = chanceOfAtLeast(one.candidate, distributionOf(one)) * TOLERANCE;
    const chances = groups.map(({ size, possible }) => size * (possible.findLast((each) => each <= p) ?? 0));
    return Math.min(1, sum(chances));
  };
}

/**
 * An upper bound for the p-value of an increase in a cost, from the differences of its pairs, each of which could as
 * well have had the other sign. This is Hoeffding's inequality, so it holds for any distribution.
 */
export function increaseTest(differences: number[]): number {
  const total = sum(differences);
  return total > 0 ? Math.exp(-(total ** 2) / (2 * sum(differences.map((each) => each ** 2)))) : 1;
}
