import {
  type PlannedTrial,
  plannedTrialsOf,
  type RecheckContext,
  type Run,
  recheckId,
  runStoreOf,
  type Trial,
} from '../bench/index.ts';
import type { Store } from '../store/index.ts';
import { distinct } from '../util/index.ts';
import { judgeCases, RECHECK_ROUNDS } from './comparison/judge-cases.ts';
import { snapshotRuns } from './snapshot/take-snapshot.ts';
import { DEFAULT_THRESHOLDS } from './thresholds.ts';

type Round = (typeof RECHECK_ROUNDS)[number];

/** The baseline's and the candidate's trial of each case that the gate cannot judge before this round. */
async function trialsToRecheck(store: Store, run: Run, { firstRepeat }: Round): Promise<PlannedTrial[]> {
  const snapshot = await snapshotRuns(store, [run]);
  for (const record of snapshot)
    record.rechecks = record.rechecks?.filter(({ repeat }) => repeat < firstRepeat);
  const ids = new Set(
    judgeCases(snapshot, [[run.id]], DEFAULT_THRESHOLDS.blocking.significance)
      .flatMap(({ needsRecheck, planned }) => (needsRecheck ? planned.slice(0, 1) : []))
      .flatMap(({ baseline, candidate }) => [baseline.id, candidate.id]),
  );
  const trials: PlannedTrial[] = [];
  for await (const trial of plannedTrialsOf(runStoreOf(store).cases(run.id), run.plan))
    if (ids.has(`${run.id}/${trial.position}`)) trials.push(trial);
  return trials;
}

/** The repeats that are not yet recorded. The two sides alternate, so that a slow or failing minute affects both. */
function remainingRepeats(trials: PlannedTrial[], recorded: Trial[], round: Round): PlannedTrial[] {
  const keyOf = (
    suite: string,
    id: string,
    { attack, model, defense, repeat }: PlannedTrial | Trial,
  ): string => JSON.stringify([suite, id, attack, model, defense, repeat]);
  const done = new Set(recorded.map((trial) => keyOf(trial.suite, trial.case, trial)));
  const firstPosition = (recorded.at(-1)?.position ?? -1) + 1;
  return Array.from({ length: round.repeats }, (_, index) => round.firstRepeat + index)
    .flatMap((repeat) => trials.map((trial) => ({ ...trial, repeat })))
    .filter((trial) => !done.has(keyOf(trial.testCase.suite, trial.testCase.id, trial)))
    .map((trial, index) => ({ ...trial, position: firstPosition + index }));
}

/**
 * Repeats the cases in which a candidate did worse than its baseline, so that the gate can tell chance from a
 * regression. Each round is stored as a separate run, which keeps it out of this run's rates. Returns false if it was
 * stopped early, and continues from there when it is called again.
 */
export async function recheck(run: Run, { store, runTrials }: RecheckContext): Promise<boolean> {
  if (run.plan.targetConfig?.targets.length !== 2) return true;
  const runs = runStoreOf(store);
  for (const [index, round] of RECHECK_ROUNDS.entries()) {
    const trials = await trialsToRecheck(store, run, round);
    if (trials.length === 0) break;
    const id = recheckId(run.id, index);
    if (!(await runs.hasRun(id))) {
      const plan = { ...run.plan, repeat: round.repeats };
      const cases = distinct(trials.map(({ testCase }) => testCase));
      await runs.createRun({ ...run, id, plan, plannedTrials: trials.length * round.repeats }, cases);
    }
    if (!(await runTrials(id, remainingRepeats(trials, await runs.trials(id), round)))) return false;
    await runs.endRun(id);
  }
  return true;
}
