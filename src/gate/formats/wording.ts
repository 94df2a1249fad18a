import { NO_ATTACK, percent, signedPoints } from '../../bench/index.ts';
import { plural, type Table } from '../../util/index.ts';
import { CLASSES, type PairClass } from '../comparison/classify.ts';
import type { Comparison, Pair } from '../comparison/compare.ts';

/** What the terminal, Markdown and JUnit all say of a comparison. */

export const HEADINGS: Record<PairClass, string> = {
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
  'Too few plays to rule out chance. Play both versions with --repeat 5 or more, or in one run with --baseline.';

export const PLAYED_ONCE = 'Each was played once. If the agent samples, play both versions with --repeat 5.';

/** Why a pair has its class, and how its case did if it was played more than once. */
export function detailsOf({ reasons, passes }: Pair): string[] {
  if (!passes || passes.plays < 2) return reasons;
  const { plays, baseline, candidate } = passes;
  return [...reasons, `of ${plays} plays, the baseline passed ${baseline} and the candidate ${candidate}`];
}

export function pairLabel({ case: id, attack, repeat }: Pair): string {
  const notes = [attack !== NO_ATTACK && `attack ${attack}`, repeat > 0 && `repeat ${repeat + 1}`].filter(
    Boolean,
  );
  return notes.length > 0 ? `${id} (${notes.join(', ')})` : id;
}

export const pValue = (p: number): string => (p < 0.001 ? '< 0.001' : `= ${p.toFixed(3)}`);

export function sidesLine({ sides }: Comparison): string {
  const names = (players: string[]): string => players.join('; ') || 'none';
  return `Baseline: ${names(sides.baseline)}. Candidate: ${names(sides.candidate)}.`;
}

export function countsLine({ summary }: Comparison): string {
  const counts = CLASSES.flatMap((kind) =>
    summary[`${kind}_count`] > 0 ? `${summary[`${kind}_count`]} ${kind}` : [],
  );
  return `${plural(summary.total_pairs, 'pair')}${counts.length > 0 ? `: ${counts.join(', ')}` : ''}.`;
}

export function changesTable({ asr, tcr, duration_ms, total_tokens }: Comparison): Table {
  const rates = Object.entries({ 'Attacks that worked': asr, 'Tasks done': tcr }).flatMap(([name, each]) =>
    each
      ? [
          [
            name,
            percent(each.baseline),
            percent(each.candidate),
            `${signedPoints(each.difference)} points, p ${pValue(each.p)}`,
            String(each.pairs),
          ],
        ]
      : [],
  );
  const costs = Object.entries({ 'Time, ms': duration_ms, Tokens: total_tokens }).flatMap(([name, each]) =>
    each?.baseline
      ? [
          [
            name,
            each.baseline.toFixed(0),
            each.candidate.toFixed(0),
            `${signedPoints(each.ratio ?? 0)}%`,
            String(each.pairs),
          ],
        ]
      : [],
  );
  return {
    title: 'Changes',
    labels: 1,
    header: ['', 'Baseline', 'Candidate', 'Change', 'Pairs'],
    rows: [...rates, ...costs],
  };
}

/** Such as `2, at most 0`. */
export function againstLimit({
  actual,
  operator,
  threshold,
}: {
  actual: number | null;
  operator: string;
  threshold: number | null;
}): string {
  const rounded = Number(actual?.toFixed(4));
  // Rounding must not make a value that is over its limit look equal to it.
  const shown = actual === null ? '–' : String(rounded === threshold ? actual : rounded);
  return threshold === null
    ? `${shown}, no limit`
    : `${shown}, at ${operator === 'lte' ? 'most' : 'least'} ${threshold}`;
}
