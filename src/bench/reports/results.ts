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

/** `known` are the run's trials, if the caller has already read them. */
export async function storedResults(store: Store, run: Run, known?: Trial[]): Promise<RunResults> {
  const runs = runStoreOf(store);
  const trials = known ?? (await runs.trials(run.id));
  const report = summarise(run, trials);
  // This saves the console from reading every trial of a finished run again. If the write fails, nothing is lost.
  if (run.finishedAt) await runs.cacheSummary(run.id, pkg.version, report).catch(() => {});
  return { run, trials, report, traces: () => runs.tracedTrials(run.id) };
}
