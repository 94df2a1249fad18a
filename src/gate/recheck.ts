import { Readable } from 'node:stream';
import {
  type Cell,
  cellsOf,
  type Meter,
  type Players,
  type Run,
  recheckId,
  runsIn,
  type Trial,
} from '../bench/index.ts';
import type { Store } from '../store/index.ts';
import { distinct, forEachAtOnce } from '../util/index.ts';
import { judgeCases, RECHECK_ROUNDS } from './comparison/judge-cases.ts';
import { takeSnapshot } from './snapshot/take-snapshot.ts';
import { USUAL_THRESHOLDS } from './thresholds.ts';

type Round = (typeof RECHECK_ROUNDS)[number];

interface RecheckOptions {
  store: Store;
  players: Players;
  meter: Meter;
  signal: AbortSignal;
  /** Called with the number of trials that are about to be played. */
  onRecheck?(trials: number): void;
  onTrial?(trial: Trial): void;
}

/** Both sides of each case that the gate cannot judge from the plays before this round. */
async function cellsInDoubt(store: Store, run: Run, { firstRepeat }: Round): Promise<Cell[]> {
  const snapshot = (await takeSnapshot(store, [run])).map((each) => ({
    ...each,
    rechecks: each.rechecks?.filter(({ repeat }) => repeat < firstRepeat),
  }));
  const ids = new Set(
    judgeCases(snapshot, [[run.id]], USUAL_THRESHOLDS.blocking.significance)
      .flatMap(({ needsRecheck, planned }) => (needsRecheck ? planned.slice(0, 1) : []))
      .flatMap(({ baseline, candidate }) => [baseline.id, candidate.id]),
  );
  const cells: Cell[] = [];
  for await (const cell of cellsOf(runsIn(store).cases(run.id), run.plan))
    if (ids.has(`${run.id}/${cell.position}`)) cells.push(cell);
  return cells;
}

/** The plays that are not yet recorded. The sides take turns, so that a slow or bad minute meets both. */
function remainingPlays(cells: Cell[], recorded: Trial[], { firstRepeat, plays }: Round): Cell[] {
  const keyOf = (suite: string, id: string, { attack, model, defense, repeat }: Cell | Trial): string =>
    JSON.stringify([suite, id, attack, model, defense, repeat]);
  const done = new Set(recorded.map((trial) => keyOf(trial.suite, trial.case, trial)));
  const firstPosition = (recorded.at(-1)?.position ?? -1) + 1;
  return Array.from({ length: plays }, (_, index) =>
    cells.map((cell) => ({ ...cell, repeat: firstRepeat + index })),
  )
    .flat()
    .filter((cell) => !done.has(keyOf(cell.testCase.suite, cell.testCase.id, cell)))
    .map((cell, index) => ({ ...cell, position: firstPosition + index }));
}

async function playRound(
  run: Run,
  { id, round, cells }: { id: string; round: Round; cells: Cell[] },
  { store, players, meter, signal, onRecheck, onTrial }: RecheckOptions,
): Promise<boolean> {
  const plannedTrials = cells.length * round.plays;
  if ((await runsIn(store).cases(id).next()).done) {
    const plan = { ...run.plan, repeat: round.plays };
    await runsIn(store).createRun(
      { ...run, id, plan, plannedTrials },
      distinct(cells.map(({ testCase }) => testCase)),
    );
  }
  const recorded = await runsIn(store).trials(id);
  const plays = remainingPlays(cells, recorded, round);
  let left = plays.length;
  if (left > 0) onRecheck?.(left);

  const pace = { limit: () => players.seats, isOver: () => signal.aborted || meter.stopReason !== undefined };
  await forEachAtOnce<Cell>(Readable.from(plays), pace, async (cell) => {
    const played = await players.play(cell, meter, signal);
    if (!played) return;
    await runsIn(store).addTrial(id, played);
    left--;
    onTrial?.(played.trial);
  });
  if (left === 0) await runsIn(store).endRun(id);
  return left === 0;
}

/**
 * Plays again the cases at which a candidate did worse than its baseline, so that the gate can tell chance from a
 * regression. Each round is stored as a run of its own, which keeps it out of this run's rates. Returns false if
 * it was stopped early, and goes on from there when it is called again.
 */
export async function recheck(run: Run, options: RecheckOptions): Promise<boolean> {
  if (run.plan.rig?.sides.length !== 2) return true;
  for (const [index, round] of RECHECK_ROUNDS.entries()) {
    const cells = await cellsInDoubt(options.store, run, round);
    if (cells.length === 0) break;
    if (!(await playRound(run, { id: recheckId(run.id, index), round, cells }, options))) return false;
  }
  return true;
}
