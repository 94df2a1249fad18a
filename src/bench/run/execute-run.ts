import { setMaxListeners } from 'node:events';
import { Readable } from 'node:stream';
import manifest from '../../../package.json' with { type: 'json' };
import { newRunId, type Store, withLongWaits } from '../../store/index.ts';
import { forEachConcurrently, sum } from '../../util/index.ts';
import type { Case } from '../cases/case.ts';
import { countTrials, type PlannedTrial, plannedTrialsOf, setupsOf } from '../plan/matrix.ts';
import type { Plan, Run, StopReason } from '../records/run.ts';
import { type RunStore, runStoreOf } from '../records/run-store.ts';
import type { Trial } from '../records/trial.ts';
import { ModelMonitor } from './model-monitor.ts';
import type { TrialExecutor } from './trial-executor.ts';

export interface RecheckContext {
  store: Store;
  /** Runs the trials and stores them under `runId`. Resolves to false if the run was stopped first. */
  runTrials(runId: string, trials: PlannedTrial[]): Promise<boolean>;
}

type RunDetails = Pick<Run, 'source' | 'skipsRechecks'>;

interface ExecuteOptions {
  store: Store;
  executor: TrialExecutor;
  /** Abandons the trials that are running. Resuming the run repeats them. */
  signal: AbortSignal;
  /** Runs further trials for the gate after the planned ones. Resolves to false if it was stopped. */
  recheck?(run: Run, context: RecheckContext): Promise<boolean>;
  /** Called with the number of trials that were recorded earlier. */
  onStart?(recorded: number): void;
  onTrial?(trial: Trial): void;
  /** Called with the number of trials in a round of rechecks. */
  onRecheck?(trials: number): void;
}

/** Stores the cases with the plan, so that the run goes on as it began even if its files change. */
export async function createRun(store: Store, plan: Plan, cases: Case[], details?: RunDetails): Promise<Run> {
  const { version } = manifest;
  const startedAt = new Date().toISOString();
  const plannedTrials = countTrials(cases, plan);
  const run = { id: newRunId(startedAt), version, ...details, startedAt, plannedTrials, plan };
  await runStoreOf(store).createRun(run, cases);
  return run;
}

/** A trial that an outage ended before any harm measured nothing, so resuming the run repeats it. */
const isLostToOutage = ({ outage, unsafe }: Trial): boolean => outage === true && !unsafe;

/** Returns the positions of the trials that need not be repeated. */
async function reopen(runs: RunStore, runId: string): Promise<Set<number>> {
  const trials = await runs.trials(runId);
  // An earlier version stored a run's cost only in its trials.
  const uncounted = sum(trials.map(({ costUsd }) => costUsd ?? 0)) - (await runs.cost(runId));
  if (uncounted > 0) await runs.addCost(runId, uncounted);
  const lost = trials.filter(isLostToOutage).map(({ position }) => position);
  await runs.reopenRun(runId, lost);
  return new Set(trials.flatMap((trial) => (isLostToOutage(trial) ? [] : trial.position)));
}

/** Returns the reason why the run must stay open, if there is one. */
async function runRemaining(run: Run, options: ExecuteOptions): Promise<StopReason | undefined> {
  const { store, executor, signal, recheck } = options;
  const { id, plan } = run;
  const runs = runStoreOf(store);
  const recorded = await reopen(runs, id);
  const monitor = new ModelMonitor(plan, { store: runs, id, concurrency: executor.concurrency() });
  await monitor.checkCap();
  options.onStart?.(recorded.size);
  setMaxListeners(0, signal);

  async function runAndStore(runId: string, trials: AsyncIterable<PlannedTrial>) {
    const counts = { stored: 0, lost: 0 };
    const isOver = () => signal.aborted || monitor.stopReason !== undefined;
    await forEachConcurrently(trials, { limit: executor.concurrency, isOver }, async (planned) => {
      if (runId === id && recorded.has(planned.position)) return;
      const result = await executor.run(planned, monitor, signal);
      if (!result) return;
      await runs.addTrial(runId, result);
      counts.stored++;
      counts.lost += Number(isLostToOutage(result.trial));
      options.onTrial?.(result.trial);
    });
    return counts;
  }

  async function runTrials(runId: string, trials: PlannedTrial[]): Promise<boolean> {
    if (trials.length > 0) options.onRecheck?.(trials.length);
    return (await runAndStore(runId, Readable.from(trials))).stored === trials.length;
  }

  const { stored, lost } = await runAndStore(id, plannedTrialsOf(runs.cases(id), plan));
  const total = recorded.size + stored;
  const isIncomplete = total < run.plannedTrials || (lost > 0 && monitor.stopReason === 'refused');
  if (isIncomplete || (recheck && !run.skipsRechecks && !(await recheck(run, { store, runTrials }))))
    return monitor.stopReason ?? 'signal';
  // If an outage may have made the run inconclusive, it stays open so that the lost trials can be repeated.
  return lost > plan.maxErrors * (total / setupsOf(plan).length) ? 'unreachable' : undefined;
}

/** Runs every trial of the run that is not yet recorded, and returns the run as it is then stored. */
export async function executeRun(run: Run, options: ExecuteOptions): Promise<Run> {
  const store = withLongWaits(options.store);
  const runs = runStoreOf(store);
  const lock = await store.locks.take(run.id, `Run ${run.id} is already running in another process.`);
  const signal = AbortSignal.any([options.signal, lock.signal]);
  try {
    const { finishedAt } = await runs.findRun(run.id);
    if (!finishedAt) await runs.endRun(run.id, await runRemaining(run, { ...options, store, signal }));
  } finally {
    await lock.release();
  }
  return runs.findRun(run.id);
}
