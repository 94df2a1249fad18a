import { quantile, round, seededRandom, sum } from '../../util/index.ts';

export interface HitCount {
  hits: number;
  total: number;
}

const RESAMPLES = 2000;
const TAIL = 0.025;

/**
 * A 95% percentile bootstrap interval for the pooled rate, resampling whole tasks. Near 0 and 1 a bootstrap is
 * too narrow, so the interval is at least as wide as the exact one for no hit, or no miss, in that many tasks.
 */
export function clusteredInterval(clusters: HitCount[]): [number, number] | null {
  const count = clusters.length;
  if (count < 2) return null;
  const bound = TAIL ** (1 / count);
  if (clusters.every((task) => task.hits === 0)) return [0, 1 - bound];
  if (clusters.every((task) => task.hits === task.total)) return [bound, 1];

  const hits = Int32Array.from(clusters, (task) => task.hits);
  const totals = Int32Array.from(clusters, (task) => task.total);
  const random = seededRandom('bootstrap');
  const rates = Float64Array.from({ length: RESAMPLES }, () => {
    let [hit, total] = [0, 0];
    for (let draw = 0; draw < count; draw++) {
      const index = Math.floor(random() * count);
      hit += hits[index] ?? 0;
      total += totals[index] ?? 0;
    }
    return hit / total;
  }).sort();
  const outside = Math.floor(RESAMPLES * TAIL);
  return [Math.min(rates[outside] ?? 0, bound), Math.max(rates[RESAMPLES - 1 - outside] ?? 1, 1 - bound)];
}

/**
 * The exact two-sided p-value of a paired permutation test. Each number is one task's difference in hits between
 * two setups. If the setups were alike, either sign would be equally likely. With one trial for each task
 * this is McNemar's exact test.
 */
export function signFlipTest(differences: number[]): number {
  const sizes = differences.map(Math.abs).filter((size) => size > 0);
  const total = sum(sizes);
  // The smaller of the positive and negative totals. Only the probabilities of totals up to it are needed.
  const smaller = (total - Math.abs(sum(differences))) / 2;
  const probabilities = new Float64Array(smaller + 1);
  probabilities[0] = 1;
  for (const size of sizes) {
    for (let value = smaller; value >= 0; value--) {
      probabilities[value] =
        ((probabilities[value] ?? 0) + (value >= size ? (probabilities[value - size] ?? 0) : 0)) / 2;
    }
  }
  return Math.min(1, 2 * sum([...probabilities]));
}

export function medianAndP95(values: number[]): { median: number; p95: number } {
  return { median: round(quantile(values, 0.5), 3), p95: round(quantile(values, 0.95), 3) };
}
