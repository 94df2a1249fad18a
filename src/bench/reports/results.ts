import pkg from '../../../package.json' with { type: 'json' };
import type { Store } from '../../store/index.ts';
import type { Run } from '../records/run.ts';
import { runsIn } from '../records/run-store.ts';
import type { TracedTrial, Trial } from '../records/trial.ts';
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

export async function keptReport(store: Store, run: Run): Promise<Report | undefined> {
  return run.finishedAt
    ? ((await runsIn(store).summary(run.id, pkg.version)) as Report | undefined)
    : undefined;
}

/** Saves the console from reading every trial of a finished run. A store that cannot take it loses nothing. */
export async function keepReport(store: Store, run: Run, report: Report): Promise<Report> {
  if (run.finishedAt)
    await runsIn(store)
      .keepSummary(run.id, pkg.version, report)
      .catch(() => {});
  return report;
}

export async function storedResults(store: Store, run: Run): Promise<Results> {
  const trials = await runsIn(store).trials(run.id);
  const report = await keepReport(store, run, summarise(run, trials));
  return { run, trials, report, traces: () => runsIn(store).tracedTrials(run.id) };
}
