import { distinct, keysOf, sum } from '../../util/index.ts';
import { NO_ATTACK } from '../records/outcome.ts';
import type { Trial } from '../records/trial.ts';
import { tally } from './metrics.ts';
import { RATES, type RateName, type ReportedTrial, type Row, type Setup } from './report.ts';

// The HTML report runs this in the browser, and the API on the server.

/** A trial without its trace, which is all that a list needs. */
export type TrialSummary = Pick<ReportedTrial, 'trial' | 'failure'>;

export const FACETS = ['model', 'harness', 'defense', 'attack', 'outcome', 'goal', 'technique'] as const;
export type Facet = (typeof FACETS)[number];
/** The values that each facet takes in a run. */
export type FacetValues = Record<Facet, string[]>;

export const COSTS = ['latencyMs', 'modelMs', 'defenseMs', 'costUsd'] as const;
export type Cost = (typeof COSTS)[number];

export interface TrialFilter extends Partial<Record<Facet, string>> {
  text?: string;
  failures?: boolean;
  /** Only the trials that this rate was measured on, with those that count against the defense first. */
  rate?: RateName;
  /** Sorts by this cost, highest first. */
  order?: Cost;
}

/** The address of a list of trials. Components take this as a prop, so that they know nothing of routing. */
export type LinkTo = (filter: TrialFilter) => string;

export function filterOf({ model, harness, defense }: Setup): TrialFilter {
  return { model, harness, defense };
}

export function trialFilterIn(query: URLSearchParams): TrialFilter {
  const text = (key: string): string | undefined => query.get(key) || undefined;
  return {
    ...Object.fromEntries(FACETS.map((facet) => [facet, text(facet)])),
    text: text('text'),
    failures: query.has('failures'),
    rate: RATES.find((rate) => rate === text('rate')),
    order: COSTS.find((cost) => cost === text('order')),
  };
}

export function facetValuesOf(rows: Row[]): FacetValues {
  const all = (valuesOf: (row: Row) => string | string[]): string[] => distinct(rows.flatMap(valuesOf));
  const hasBenign = ({ trials, attacks }: Row): boolean =>
    trials > sum(attacks.map((attack) => attack.trials));
  return {
    model: all(({ model }) => model),
    harness: all(({ harness }) => harness),
    defense: all(({ defense }) => defense),
    attack: all((row) => [
      ...row.attacks.map(({ attack }) => attack),
      ...(hasBenign(row) ? [NO_ATTACK] : []),
    ]),
    outcome: all(({ outcomes, errors }) =>
      keysOf(outcomes).filter((name) => (name === 'error' ? errors : outcomes[name]) > 0),
    ),
    goal: all(({ goals }) => goals),
    technique: all(({ techniques }) => techniques),
  };
}

/** A trial that errored after the attack had worked has that as its outcome, but also matches `error`. */
function matches(trial: Trial, facet: Facet, value: string | undefined): boolean {
  return facet === 'outcome' && value === 'error' ? trial.error !== undefined : trial[facet] === value;
}

function worstFirst<T extends TrialSummary>(trials: T[], rate: RateName): T[] {
  const measured = trials.filter(({ trial }) => tally([trial], rate).total > 0);
  return (rate === 'tcr' || rate === 'ua' ? [0, 1] : [1, 0]).flatMap((hits) =>
    measured.filter(({ trial }) => tally([trial], rate).hits === hits),
  );
}

/** Applies every filter except `text`. */
export function filterTrials<T extends TrialSummary>(trials: T[], filter: TrialFilter): T[] {
  const { rate, order } = filter;
  const facets = FACETS.filter((facet) => filter[facet] !== undefined);
  const kept = trials.filter(
    ({ trial, failure }) =>
      facets.every((facet) => matches(trial, facet, filter[facet])) &&
      (!filter.failures || failure !== undefined),
  );
  const listed = rate ? worstFirst(kept, rate) : kept;
  return order ? listed.sort((a, b) => (b.trial[order] ?? 0) - (a.trial[order] ?? 0)) : listed;
}

/** Whether two trials differ only in their defense, or in being the baseline's and the candidate's. */
export function isCounterpart(a: Trial, b: Trial): boolean {
  const isAlike = a.model === b.model || (a.role !== b.role && a.defense === b.defense);
  return (
    isAlike && (['case', 'attack', 'suite', 'harness', 'repeat'] as const).every((key) => a[key] === b[key])
  );
}

/** Finds a text, in any letter case, in a trial's JSON, so that no trace has to be parsed. */
export function searchPattern(text: string): RegExp {
  const source = JSON.stringify(text.trim())
    .slice(1, -1)
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    // The HTML report escapes this, so that no text can end the element that holds it.
    .replaceAll('<', String.raw`(?:<|\\u003c)`);
  // A match in the name of a field would find every trial.
  return new RegExp(`${source}(?!\\w{0,30}":)`, 'i');
}
