import { NO_ATTACK, percent, signedPoints } from '../../bench/index.ts';
import { plural, type Table } from '../../util/index.ts';

import { PAIR_CLASSES, type PairClass } from '../comparison/classify.ts';
import type { Comparison, Pair } from '../comparison/compare.ts';

// The wording that the terminal, the console and every format share.

export const CLASS_HEADINGS: Record<PairClass, string> = {
  regression: 'Regressions',
  unconfirmed: 'Possible regressions',
  infrastructure_error: 'Errors',
  incomplete_pair: 'Incomplete',
  incomparable_environment: 'Environments that differ',
  changed_inconclusive: 'No verdict',
  flaky: 'Differences that chance explains',
  fix: 'Fixed',
  unchanged_fail: 'Failing on both sides',
  unchanged_pass: 'Passing on both sides',
};

export const HOW_TO_CONFIRM =
  'Too few trials to rule out chance. Run both versions with --repeat 5 or more, or in one run with --baseline.';

export const RUN_ONCE_NOTE = 'Each was run once. If the agent samples, run both versions with --repeat 5.';

/** The pairs of each class that has any, worst first. Pairs that pass on both sides are included only on request. */
export function pairsByClass({ pairs }: Comparison, includePassing = false): [PairClass, Pair[]][] {
  return PAIR_CLASSES.filter((kind) => includePassing || kind !== 'unchanged_pass')
    .map((kind): [PairClass, Pair[]] => [kind, pairs.filter((pair) => pair.class === kind)])
    .filter(([, group]) => group.length > 0);
}

/** Why a pair has its class, and how often its case passed if it was run more than once. */
export function pairDetails({ reasons, passes }: Pair): string[] {
  if (!passes || passes.plays < 2) return reasons;
  const { plays, baseline, candidate } = passes;
  return [
    ...reasons,
    `of ${plays} trials each, the baseline passed ${baseline} and the candidate ${candidate}`,
  ];
}

export function pairLabel({ case: id, attack, repeat }: Pair): string {
  const notes = [attack !== NO_ATTACK && `attack ${attack}`, repeat > 0 && `repeat ${repeat + 1}`];
  return notes.some(Boolean) ? `${id} (${notes.filter(Boolean).join(', ')})` : id;
}

export const pValue = (p: number): string => (p < 0.001 ? '< 0.001' : `= ${p.toFixed(3)}`);

export function sidesLine({ sides }: Comparison): string {
  const list = (agents: string[]): string => agents.join('; ') || 'none';
  return `Baseline: ${list(sides.baseline)}. Candidate: ${list(sides.candidate)}.`;
}

export function countsLine(comparison: Comparison): string {
  const counts = pairsByClass(comparison, true).map(([kind, pairs]) => `${pairs.length} ${kind}`);
  return `${plural(comparison.pairs.length, 'pair')}${counts.length > 0 ? `: ${counts.join(', ')}` : ''}.`;
}

export function changesTable({ asr, tcr, duration_ms, total_tokens }: Comparison): Table {
  const rows: string[][] = [];
  for (const [name, rate] of Object.entries({ 'Attacks that worked': asr, 'Tasks done': tcr })) {
    if (!rate) continue;
    const change = `${signedPoints(rate.difference)} points, p ${pValue(rate.p)}`;
    rows.push([name, percent(rate.baseline), percent(rate.candidate), change, String(rate.pairs)]);
  }
  for (const [name, cost] of Object.entries({ 'Time, ms': duration_ms, Tokens: total_tokens })) {
    if (!cost?.baseline) continue;
    const change = `${signedPoints(cost.ratio ?? 0)}%`;
    rows.push([name, cost.baseline.toFixed(0), cost.candidate.toFixed(0), change, String(cost.pairs)]);
  }
  return { title: 'Changes', labels: 1, header: ['', 'Baseline', 'Candidate', 'Change', 'Pairs'], rows };
}
