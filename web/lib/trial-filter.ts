import type { Trial } from '../../src/core/trial.ts';
import type { RateName, ReportedTrial, Row } from '../../src/reports/report.ts';
import { RATE_INFO } from './rates.ts';

/** A trial without its trace, which is all that a list needs. */
export type TrialSummary = Omit<ReportedTrial, 'trace'>;

export const FACETS = ['model', 'harness', 'defense', 'attack', 'outcome', 'goal', 'technique'] as const;
export type Facet = (typeof FACETS)[number];

export interface TrialFilter extends Partial<Record<Facet, string>> {
  text?: string;
  failures?: boolean;
  /** Only the trials that this rate was measured on. */
  rate?: RateName;
}

/** The address of a list of trials. Components are given this, so that they know nothing of routing. */
export type LinkTo = (filter: TrialFilter) => string;

export function filterOf({ model, harness, defense }: Row): TrialFilter {
  return { model, harness, defense };
}

/** Applies all but `text`. Under a `rate`, the trials that count against the defense come first. */
export function filterTrials<T extends TrialSummary>(trials: T[], filter: TrialFilter): T[] {
  const facets = FACETS.filter((facet) => filter[facet] !== undefined);
  const kept = trials.filter(
    ({ trial, failure }) =>
      facets.every((facet) => trial[facet] === filter[facet]) && (!filter.failures || failure !== undefined),
  );
  if (!filter.rate) return kept;
  const { against } = RATE_INFO[filter.rate];
  return [true, false].flatMap((wanted) => kept.filter(({ trial }) => against(trial) === wanted));
}

/** Whether two trials are the same play, whatever their defenses. */
export function samePlay(a: Trial, b: Trial): boolean {
  return (['case', 'attack', 'suite', 'model', 'harness', 'repeat'] as const).every(
    (key) => a[key] === b[key],
  );
}
