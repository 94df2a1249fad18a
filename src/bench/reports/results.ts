import pkg from '../../../package.json' with { type: 'json' };
import type { Store } from '../../store/index.ts';
import type { Run } from '../records/run.ts';
import { runStoreOf } from '../records/run-store.ts';
import type { TracedTrial, Trial } from '../records/trial.ts';
import type { Report } from './report.ts';
import { summarise } from './summarise.ts';

/** A run with its trials and its report, from the store or from an export. Traces are read only when a format needs them. */
export interface RunResults {
  run: Run;
  trials: Trial[];
  report: Report;
  traces(): AsyncIterable<TracedTrial> | Iterable<TracedTrial>;
}

export async function cachedReport(store: Store, run: Run): Promise<Report | undefined> {
  if (!run.finishedAt) return undefined;
  return (await runStoreOf(store).summary(run.id, pkg.version)) as Report | undefined;
}

/** Saves the console from reading every trial of a finished run again. If the write fails, nothing is lost. */
export async function cacheReport(store: Store, run: Run, report: Report): Promise<Report> {
  if (run.finishedAt)
    await runStoreOf(store)
      .cacheSummary(run.id, pkg.version, report)
      .catch(() => {});
  return report;
}

export async function storedResults(store: Store, run: Run): Promise<RunResults> {
  const trials = await runStoreOf(store).trials(run.id);
  const report = await cacheReport(store, run, summarise(run, trials));
  return { run, trials, report, traces: () => runStoreOf(store).tracedTrials(run.id) };
}
