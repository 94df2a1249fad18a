import type { Run } from '../core/run.ts';
import type { TracedTrial, Trial } from '../core/trial.ts';
import type { Store } from '../store/store.ts';
import type { Report } from './report.ts';
import { summarise } from './summarise.ts';

/** A run as reports see it, from the store or from an export. Traces are read only when a format needs them. */
export interface Results {
  run: Run;
  trials: Trial[];
  report: Report;
  traces(): AsyncIterable<TracedTrial> | Iterable<TracedTrial>;
}

/** Writes a report piece by piece. */
export type Format = (results: Results) => AsyncIterable<string> | Iterable<string>;

export async function storedResults(store: Store, run: Run): Promise<Results> {
  const trials = await store.trials(run.id);
  return { run, trials, report: summarise(run, trials), traces: () => store.tracedTrials(run.id) };
}
