import { distinct, MantletError } from '../../util/index.ts';
import type { RunRecord, Snapshot, TrialRecord } from '../snapshot/snapshot.ts';

/** The id of a run that holds both sides, or those of the baseline's run and the candidate's. */
export type Matchup = string[];

export interface Couple {
  baseline?: TrialRecord;
  candidate?: TrialRecord;
}

const SETUP = ['agent', 'harness', 'defense'] as const;

export const hasBothSides = ({ trials }: RunRecord): boolean =>
  trials.some(({ role }) => role === 'baseline');

export const runsIn = (snapshot: Snapshot, compared: Matchup[]): RunRecord[] =>
  snapshot.filter(({ id }) => compared.flat().includes(id));

const candidatesOf = ({ trials }: RunRecord): TrialRecord[] =>
  trials.filter(({ role }) => role !== 'baseline');

/** A run with no baseline of its own, but with two rows such as `none` and `mantlet`, compares those. */
function sidesWithin(run: RunRecord): [TrialRecord[], TrialRecord[]] {
  const rowOf = (trial: TrialRecord): string => JSON.stringify(SETUP.map((part) => trial[part]));
  const rows = distinct(run.trials.map(rowOf));
  const hasRoles = hasBothSides(run);
  const isBaseline = (trial: TrialRecord): boolean =>
    hasRoles ? trial.role === 'baseline' : rows.length === 2 && rowOf(trial) === rows[0];
  return [run.trials.filter(isBaseline), run.trials.filter((trial) => !isBaseline(trial))];
}

function sidesOf(snapshot: Snapshot, matchup: Matchup): [TrialRecord[], TrialRecord[]] {
  const [first, second] = matchup.map((id) => {
    const run = snapshot.find((each) => each.id === id);
    if (!run) throw new MantletError(`Run ${id} is compared, but is not among the runs.`);
    return run;
  });
  if (!first) return [[], []];
  const isWithin = !second || (second === first && hasBothSides(first));
  return isWithin ? sidesWithin(first) : [candidatesOf(first), candidatesOf(second)];
}

/** Pairs the trials of one case, attack and repeat. What each side has only one of, such as its version, may differ. */
export function pairTrials(snapshot: Snapshot, matchup: Matchup): Couple[] {
  const [baseline, candidate] = sidesOf(snapshot, matchup);
  const varied = SETUP.filter((part) =>
    [baseline, candidate].some((side) => side.some((trial) => trial[part] !== side[0]?.[part])),
  );
  const couples = new Map<string, Couple>();
  for (const [role, trials] of [
    ['baseline', baseline],
    ['candidate', candidate],
  ] as const) {
    const counts = new Map<string, number>();
    for (const trial of trials) {
      const cell = JSON.stringify([
        trial.case,
        trial.attack,
        trial.repeat,
        ...varied.map((part) => trial[part]),
      ]);
      // Two suites may each have a case of this name.
      const count = (counts.get(cell) ?? 0) + 1;
      counts.set(cell, count);
      couples.set(cell + count, { ...couples.get(cell + count), [role]: trial });
    }
  }
  // A case for other versions says nothing of these two.
  const isForeign = (trial?: TrialRecord): boolean => trial?.code === 'version_incompatible';
  return [...couples.values()].filter((each) => !isForeign(each.baseline) || !isForeign(each.candidate));
}
