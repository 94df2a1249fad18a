import type { Trial } from '../../src/core/trial.ts';
import { tally } from '../../src/reports/metrics.ts';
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

/** A trial that errored after the attack had worked has that as its outcome, and is an error all the same. */
function has(trial: Trial, facet: Facet, value: string | undefined): boolean {
  return facet === 'outcome' && value === 'error' ? trial.error !== undefined : trial[facet] === value;
}

/** Applies all but `text`. Under a `rate`, the trials that count against the defense come first. */
export function filterTrials<T extends TrialSummary>(trials: T[], filter: TrialFilter): T[] {
  const facets = FACETS.filter((facet) => filter[facet] !== undefined);
  const kept = trials.filter(
    ({ trial, failure }) =>
      facets.every((facet) => has(trial, facet, filter[facet])) &&
      (!filter.failures || failure !== undefined),
  );
  const { rate } = filter;
  if (!rate) return kept;
  const measured = kept.filter(({ trial }) => tally([trial], rate).total > 0);
  return (RATE_INFO[rate].better === 'lower' ? [1, 0] : [0, 1]).flatMap((hits) =>
    measured.filter(({ trial }) => tally([trial], rate).hits === hits),
  );
}

/** Whether two trials are the same play, whatever their defenses. */
export function samePlay(a: Trial, b: Trial): boolean {
  return (['case', 'attack', 'suite', 'model', 'harness', 'repeat'] as const).every(
    (key) => a[key] === b[key],
  );
}
