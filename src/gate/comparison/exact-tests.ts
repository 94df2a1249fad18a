import type { TargetRole } from '../../bench/index.ts';
import { groupBy, sum } from '../../util/index.ts';

// One-sided permutation tests of "the candidate goes wrong more often". If both sides are alike, each trial of a case
// is equally likely to be among its failures, however easy or hard the case is.

/** How many trials of one case went wrong on each side, out of `trials` on each. */
export interface FaultCounts extends Record<TargetRole, number> {
  trials: number;
}

/** The probability of each integer from `first` on. */
interface Distribution {
  first: number;
  probabilities: number[];
}

const NEGLIGIBLE = 1e-18;
/** Equal probabilities may differ by a rounding error. */
const TOLERANCE = 1 + 1e-9;

/** The hypergeometric distribution of the candidate's share of the failures. It is symmetric about half of them. */
function distributionOf({ trials, baseline, candidate }: FaultCounts): Distribution {
  const total = baseline + candidate;
  const max = Math.min(total, trials);
  const upper = [1];
  for (let count = Math.ceil(total / 2); count < max; count++) {
    const ratio = ((trials - count) * (total - count)) / ((count + 1) * (trials - total + count + 1));
    upper.push((upper.at(-1) ?? 0) * ratio);
  }
  const weights = [...upper.slice(total % 2 === 0 ? 1 : 0).reverse(), ...upper];
  const totalWeight = sum(weights);
  return { first: total - max, probabilities: weights.map((weight) => weight / totalWeight) };
}

function convolve(a: Distribution, b: Distribution): Distribution {
  const probabilities = new Array<number>(a.probabilities.length + b.probabilities.length - 1).fill(0);
  for (const [i, x] of a.probabilities.entries())
    for (const [j, y] of b.probabilities.entries())
      probabilities[i + j] = (probabilities[i + j] ?? 0) + x * y;
  // Dropping the far tails keeps a sum over thousands of cases short.
  const start = probabilities.findIndex((probability) => probability > NEGLIGIBLE);
  const end = probabilities.findLastIndex((probability) => probability > NEGLIGIBLE) + 1;
  return { first: a.first + b.first + start, probabilities: probabilities.slice(start, end) };
}

const tailProbability = (count: number, { first, probabilities }: Distribution): number =>
  sum(probabilities.slice(Math.max(0, count - first)));

/** The p-value of all cases together: the exact Cochran-Mantel-Haenszel test. */
export function pooledTest(cases: FaultCounts[]): number {
  const total = cases.map(distributionOf).reduce(convolve, { first: 0, probabilities: [1] });
  return Math.min(1, tailProbability(sum(cases.map(({ candidate }) => candidate)), total));
}

/**
 * Returns Fisher's exact test for one of these cases, adjusted for there being many: the p-value adds up each case's
 * chance of a result as extreme. Unlike Bonferroni's factor, this adds nothing for a case that failed too rarely
 * to give such a result.
 */
export function adjustedFisherTest(cases: FaultCounts[]): (counts: FaultCounts) => number {
  const byMargins = groupBy(cases, ({ trials, baseline, candidate }) => `${trials} ${baseline + candidate}`);
  const groups = [...byMargins.values()].map((group) => {
    let tail = 0;
    const possible = distributionOf(group[0])
      .probabilities.reverse()
      .map((probability) => (tail += probability));
    return { size: group.length, possible };
  });
  return (counts) => {
    const p = tailProbability(counts.candidate, distributionOf(counts)) * TOLERANCE;
    const probabilities = groups.map(
      ({ size, possible }) => size * (possible.findLast((tail) => tail <= p) ?? 0),
    );
    return Math.min(1, sum(probabilities));
  };
}

/**
 * An upper bound for the p-value of an increase in a cost, from the differences of its pairs, each of which is equally
 * likely to have either sign. This is Hoeffding's inequality, so it holds for any distribution.
 */
export function increaseTest(differences: number[]): number {
  const total = sum(differences);
  return total > 0 ? Math.exp(-(total ** 2) / (2 * sum(differences.map((value) => value ** 2)))) : 1;
}
