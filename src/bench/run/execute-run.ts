import { setMaxListeners } from 'node:events';
import { Readable } from 'node:stream';

import { newRunId, type Store, withLongWaits } from '../../store/index.ts';
import { forEachAtOnce, sum } from '../../util/index.ts';
import type { Case } from '../cases/case.ts';
import { type Cell, cellsOf, countCells } from '../plan/matrix.ts';
import type { Plan, Run } from '../records/run.ts';
import { runsIn } from '../records/run-store.ts';
import type { Trial } from '../records/trial.ts';
import { Meter } from './model-monitor.ts';
import type { Players } from './trial-executor.ts';

/** Stores the cases with the plan, so that the run goes on as it began even if its files change. */
export async function createRun(
  store: Store,
  plan: Plan,
  cases: Case[],
  about: Pick<Run, 'version' | 'source' | 'skipsRechecks'>,
): Promise<Run> {
  const startedAt = new Date().toISOString();
  const run = { id: newRunId(startedAt), ...about, startedAt, plannedTrials: countCells(cases, plan), plan };
  await runsIn(store).createRun(run, cases);
  return run;
}

export interface RecheckContext {
  store: Store;
  runTrials(runId: string, trials: Cell[]): Promise<boolean>;
}

export interface Execution {
  store: Store;
  players: Players;
  /** Abandons the trials in play, which a later execution plays again. */
  signal: AbortSignal;
  /** Plays further trials after the planned ones, as the gate's `recheck` does. Resolves to false if it was stopped. */
  recheck?(run: Run, execution: Execution & { meter: Meter } & RecheckContext): Promise<boolean>;
  /** Called with the number of trials that were recorded earlier. */
  onStart?(recorded: number): void;
  onTrial?(trial: Trial): void;
  /** Called with the number of trials that are played after the planned ones, for the gate. */
  onRecheck?(trials: number): void;
}

/** A trial that an outage ended measured nothing, so a run that is resumed plays it again. */
const isVoid = ({ outage, unsafe }: Trial): boolean => outage === true && !unsafe;

/** Returns the positions of the trials that need not be played again. */
async function reopen(store: Store, run: Run): Promise<Set<number>> {
  const trials = await runsIn(store).trials(run.id);
  // An earlier version kept a run's cost only in its trials.
  const uncounted = sum(trials.map(({ costUsd }) => costUsd ?? 0)) - (await runsIn(store).cost(run.id));
  if (uncounted > 0) await runsIn(store).addCost(run.id, uncounted);
  await runsIn(store).reopenRun(
    run.id,
    trials.filter(isVoid).map(({ position }) => position),
  );
  return new Set(trials.flatMap((trial) => (isVoid(trial) ? [] : trial.position)));
}

async function playRest(
  run: Run,
  { store, players, signal, recheck, onStart, onTrial, onRecheck }: Execution,
): Promise<void> {
  const { plan } = run;
  const recorded = await reopen(store, run);
  const meter = new Meter(plan, { store: runsIn(store), runId: run.id, seats: players.seats });
  await meter.checkCap();
  const cells = cellsOf(runsIn(store).cases(run.id), plan);
  let count = recorded.size;
  let voids = 0;
  onStart?.(count);
  setMaxListeners(0, signal);

  const pace = { limit: () => players.seats, isOver: () => signal.aborted || meter.stopReason !== undefined };
  await forEachAtOnce(cells, pace, async (cell) => {
    const played = recorded.has(cell.position) ? undefined : await players.play(cell, meter, signal);
    if (!played) return;
    await runsIn(store).addTrial(run.id, played);
    count++;
    voids += Number(isVoid(played.trial));
    onTrial?.(played.trial);
  });
  async function runTrials(runId: string, trials: Cell[]): Promise<boolean> {
    let left = trials.length;
    if (left > 0) onRecheck?.(left);
    await forEachAtOnce<Cell>(Readable.from(trials), pace, async (cell) => {
      const played = await players.play(cell, meter, signal);
      if (!played) return;
      await runsIn(store).addTrial(runId, played);
      left--;
      onTrial?.(played.trial);
    });
    return left === 0;
  }
  if (count < run.plannedTrials || (voids > 0 && meter.stopReason === 'refused'))
    return runsIn(store).endRun(run.id, meter.stopReason ?? 'signal');
  if (
    recheck &&
    !run.skipsRechecks &&
    !(await recheck(run, { store, players, meter, signal, onTrial, onRecheck, runTrials }))
  )
    return runsIn(store).endRun(run.id, meter.stopReason ?? 'signal');
  // A run that an outage may have made inconclusive stays open, so that it can be mended.
  const trialsInRow = count / (plan.models.length * plan.harnesses.length * plan.defenses.length);
  await runsIn(store).endRun(run.id, voids > plan.maxErrors * trialsInRow ? 'unreachable' : undefined);
}

/** Plays every trial of the run that is not yet recorded, and returns the run as it then stands. */
export async function executeRun(run: Run, execution: Execution): Promise<Run> {
  const store = withLongWaits(execution.store);
  const lock = await store.locks.take(run.id, `Run ${run.id} is being played by another process.`);
  const signal = AbortSignal.any([execution.signal, lock.signal]);
  try {
    if (!(await runsIn(store).findRun(run.id)).finishedAt)
      await playRest(run, { ...execution, store, signal });
  } finally {
    await lock.release();
  }
  return runsIn(store).findRun(run.id);
}
