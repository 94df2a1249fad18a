import { TARGET_ROLES, type TargetRole } from '../../bench/index.ts';
import { distinct, MantletError } from '../../util/index.ts';
import type { RunRecord, Snapshot, TrialRecord } from '../snapshot/snapshot.ts';

/** The id of a run that holds both sides, or the ids of the baseline's run and the candidate's. */
export type ComparedRunIds = string[];

export type TrialPair = Record<TargetRole, TrialRecord>;
type Sides = Record<TargetRole, TrialRecord[]>;

const SETUP_FIELDS = ['agent', 'harness', 'defense'] as const;

export const hasBothSides = ({ trials }: RunRecord): boolean =>
  trials.some(({ role }) => role === 'baseline');

export const comparedRuns = (snapshot: Snapshot, compared: ComparedRunIds[]): RunRecord[] =>
  snapshot.filter(({ id }) => compared.flat().includes(id));

/** A run with no baseline but exactly two rows, such as `none` and `mantlet`, compares those. */
function sidesWithin(run: RunRecord): Sides {
  const rowOf = (trial: TrialRecord): string => JSON.stringify(SETUP_FIELDS.map((field) => trial[field]));
  const rows = distinct(run.trials.map(rowOf));
  const hasRoles = hasBothSides(run);
  const isBaseline = (trial: TrialRecord): boolean =>
    hasRoles ? trial.role === 'baseline' : rows.length === 2 && rowOf(trial) === rows[0];
  return {
    baseline: run.trials.filter(isBaseline),
    candidate: run.trials.filter((trial) => !isBaseline(trial)),
  };
}

function sidesOf(snapshot: Snapshot, runIds: ComparedRunIds): Sides {
  const [first, second] = runIds.map((id) => {
    const run = snapshot.find((record) => record.id === id);
    if (!run) throw new MantletError(`Run ${id} is compared, but is not among the runs.`);
    return run;
  });
  if (!first) return { baseline: [], candidate: [] };
  if (!second || (second === first && hasBothSides(first))) return sidesWithin(first);
  const candidatesOf = ({ trials }: RunRecord) => trials.filter(({ role }) => role !== 'baseline');
  return { baseline: candidatesOf(first), candidate: candidatesOf(second) };
}

function pairSides(sides: Sides): Partial<TrialPair>[] {
  // A field with a single value on each side, such as the agent's version, is what is being compared.
  const varying = SETUP_FIELDS.filter((field) =>
    Object.values(sides).some((trials) => trials.some((trial) => trial[field] !== trials[0]?.[field])),
  );
  const pairs = new Map<string, Partial<TrialPair>>();
  for (const role of TARGET_ROLES) {
    const counts = new Map<string, number>();
    for (const trial of sides[role]) {
      const key = JSON.stringify([
        trial.case,
        trial.attack,
        trial.repeat,
        varying.map((field) => trial[field]),
      ]);
      // Two suites may each have a case of this name.
      const count = (counts.get(key) ?? 0) + 1;
      counts.set(key, count);
      pairs.set(key + count, { ...pairs.get(key + count), [role]: trial });
    }
  }
  return [...pairs.values()];
}

/** Pairs the trials of each case, attack and repeat. A case that supports neither version is left out. */
export function pairTrials(snapshot: Snapshot, compared: ComparedRunIds[]): Partial<TrialPair>[] {
  return compared
    .flatMap((runIds) => pairSides(sidesOf(snapshot, runIds)))
    .filter((pair) => TARGET_ROLES.some((role) => pair[role]?.code !== 'version_incompatible'));
}
