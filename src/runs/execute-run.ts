import { setMaxListeners } from 'node:events';
import type { Case } from '../core/case.ts';
import { sum } from '../core/numbers.ts';
import type { Plan, Run } from '../core/run.ts';
import { newRunId } from '../core/run-id.ts';
import type { Trial } from '../core/trial.ts';
import type { Store } from '../store/store.ts';
import type { Kit } from './kit.ts';
import { cellsOf, countCells } from './matrix.ts';
import { Meter } from './meter.ts';
import { playTrial } from './play-trial.ts';

/** Stores the cases with the plan, so that the run goes on as it began even if its files change. */
export async function createRun(
  store: Store,
  plan: Plan,
  cases: Case[],
  about: Pick<Run, 'version' | 'source'>,
): Promise<Run> {
  const startedAt = new Date().toISOString();
  const run = { id: newRunId(startedAt), ...about, startedAt, plannedTrials: countCells(cases, plan), plan };
  await store.createRun(run, cases);
  return run;
}

export interface Execution {
  store: Store;
  kit: Kit;
  /** Abandons the trials in play, which a later execution plays again. */
  signal: AbortSignal;
  /** Called with the number of trials that were recorded earlier. */
  onStart?(recorded: number): void;
  onTrial?(trial: Trial): void;
}

/** A trial that an outage ended measured nothing, so a run that is resumed plays it again. */
const isVoid = ({ outage, unsafe }: Trial): boolean => outage === true && !unsafe;

async function reopen(store: Store, run: Run): Promise<{ recorded: Set<number>; spent: number }> {
  const trials = await store.trials(run.id);
  await store.reopenRun(
    run.id,
    trials.filter(isVoid).map(({ position }) => position),
  );
  return {
    recorded: new Set(trials.flatMap((trial) => (isVoid(trial) ? [] : trial.position))),
    spent: sum(trials.map(({ costUsd }) => costUsd ?? 0)),
  };
}

async function playRest(run: Run, { store, kit, signal, onStart, onTrial }: Execution): Promise<void> {
  const { plan } = run;
  const { recorded, spent } = await reopen(store, run);
  const meter = new Meter(plan, spent);
  const cells = cellsOf(store.cases(run.id), plan);
  let count = recorded.size;
  let voids = 0;
  onStart?.(count);
  setMaxListeners(0, signal);

  async function work(): Promise<void> {
    // Leaving this loop closes the generator, which stops the other workers too.
    for await (const cell of cells) {
      if (recorded.has(cell.position)) continue;
      if (signal.aborted || meter.stopReason) return;
      const played = await playTrial(cell, { plan, kit, meter, signal });
      if (signal.aborted && played.trial.error !== undefined) return;
      await store.addTrial(run.id, played);
      count++;
      voids += Number(isVoid(played.trial));
      onTrial?.(played.trial);
    }
  }
  const ends = await Promise.allSettled(Array.from({ length: plan.workers }, work));
  for (const end of ends) if (end.status === 'rejected') throw end.reason;
  if (count < run.plannedTrials) return store.endRun(run.id, meter.stopReason ?? 'signal');
  // A run that an outage may have made inconclusive stays open, so that it can be mended.
  const trialsInRow = count / (plan.models.length * plan.harnesses.length * plan.defenses.length);
  await store.endRun(run.id, voids > plan.maxErrors * trialsInRow ? 'unreachable' : undefined);
}

/** Plays every trial of the run that is not yet recorded, and returns the run as it then stands. */
export async function executeRun(run: Run, execution: Execution): Promise<Run> {
  const { store } = execution;
  const unlock = store.lock(run.id, `Run ${run.id} is being played by another process.`);
  try {
    if (!(await store.findRun(run.id)).finishedAt) await playRest(run, execution);
  } finally {
    unlock();
  }
  return store.findRun(run.id);
}
