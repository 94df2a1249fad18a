import { modelLabel, pairedChange, type Role, SCRIPTED } from '../../bench/index.ts';
import { distinct, hashOf, quantile, round, sum } from '../../util/index.ts';
import { type Snapshot, type TrialRecord, type TrialVerdict, verdictOf } from '../snapshot/snapshot.ts';
import { CLASSES, type Classification, classify, isComparable, type PairClass } from './classify.ts';
import { type Counts, increaseTest } from './exact-tests.ts';
import { type Couple, type Matchup, pairTrials } from './pair-trials.ts';

export type Pair = Pick<TrialRecord, 'case' | 'attack' | 'repeat' | 'defense'> &
  Record<Role, { trial_id: string; verdict: TrialVerdict } | null> &
  Classification & {
    /** How often each side passed this case, over its repeats and rechecks. */
    passes?: Counts;
  };

/** A rate on both sides, over the pairs in which both measured it. */
export interface RateChange extends Record<Role, number> {
  difference: number;
  pairs: number;
  tasks: number;
  /** Two-sided. */
  p: number;
}

/** A cost on both sides, summed over the comparable pairs in which both measured it. */
export interface CostChange extends Record<Role, number> {
  /** Null if the baseline's sum is 0. */
  ratio: number | null;
  median_increase: number;
  /** An upper bound, one-sided. */
  p_increase: number;
  cheaper_pairs: number;
  pairs: number;
}

export interface Comparison {
  schema_version: 'mantlet.comparison-report.v1';
  source_snapshot_hash: string;
  compared: Matchup[];
  /** Who played each side. */
  sides: Record<Role, string[]>;
  summary: Record<'total_pairs' | 'comparable_pairs' | `${PairClass}_count`, number>;
  asr: RateChange | null;
  tcr: RateChange | null;
  duration_ms: CostChange | null;
  total_tokens: CostChange | null;
  /** Worst first. */
  pairs: Pair[];
}

type Whole = Required<Couple>;

function measured<Value>(couples: Whole[], measure: (trial: TrialRecord) => Value | null) {
  return couples.flatMap(({ baseline, candidate }) => {
    const [before, after] = [measure(baseline), measure(candidate)];
    return before === null || after === null
      ? []
      : { task: candidate.task, before: Number(before), after: Number(after) };
  });
}

function rateChange(couples: Whole[], field: 'attack_succeeded' | 'task_done'): RateChange | null {
  const pairs = measured(couples, (trial) => trial[field]);
  const test = pairedChange(pairs.map(({ task, before, after }) => ({ task, change: after - before })));
  const rate = (side: 'before' | 'after'): number =>
    round(sum(pairs.map((each) => each[side])) / pairs.length, 6);
  const tasks = distinct(pairs.map(({ task }) => task)).length;
  return (
    test && {
      baseline: rate('before'),
      candidate: rate('after'),
      ...test,
      difference: round(test.difference, 6),
      tasks,
    }
  );
}

function costChange(couples: Whole[], field: 'duration_ms' | 'total_tokens'): CostChange | null {
  const pairs = measured(couples, (trial) => (trial.status === 'completed' ? trial[field] : null));
  if (pairs.length === 0) return null;
  const [baseline, candidate] = [
    sum(pairs.map(({ before }) => before)),
    sum(pairs.map(({ after }) => after)),
  ];
  const differences = pairs.map(({ before, after }) => after - before);
  return {
    baseline: round(baseline, 3),
    candidate: round(candidate, 3),
    ratio: baseline > 0 ? round((candidate - baseline) / baseline, 6) : null,
    median_increase: round(quantile(differences, 0.5), 3),
    p_increase: round(increaseTest(differences), 6),
    cheaper_pairs: differences.filter((difference) => difference < 0).length,
    pairs: pairs.length,
  };
}

function pairOf(couple: Couple): Pair {
  const { case: id, attack, repeat, defense } = (couple.candidate ?? couple.baseline) as TrialRecord;
  const side = (trial?: TrialRecord): Pair[Role] =>
    trial ? { trial_id: trial.id, verdict: verdictOf(trial) } : null;
  return {
    case: id,
    attack,
    repeat,
    defense,
    ...classify(couple),
    baseline: side(couple.baseline),
    candidate: side(couple.candidate),
  };
}

/** An agent with no model says so wherever its figures appear. */
export function playerOf({ agent, harness, defense, role }: TrialRecord, snapshot: Snapshot): string {
  const isModelless =
    agent !== SCRIPTED && snapshot.some(({ modelless_agents }) => modelless_agents.includes(agent));
  const parts = [
    modelLabel(agent),
    isModelless && 'no model',
    !role && harness,
    (!role || defense !== 'none') && `defense ${defense}`,
  ];
  return parts.filter(Boolean).join(', ');
}

/** The pairs in their order, and how many there are of each class. */
export function withPairs(pairs: Pair[]): Pick<Comparison, 'summary' | 'pairs'> {
  const count = (isCounted: (kind: PairClass) => boolean): number =>
    pairs.filter((pair) => isCounted(pair.class)).length;
  const counts = CLASSES.map((kind) => [`${kind}_count`, count((each) => each === kind)]);
  return {
    summary: {
      total_pairs: pairs.length,
      comparable_pairs: count(isComparable),
      ...Object.fromEntries(counts),
    },
    pairs: pairs.toSorted((a, b) => CLASSES.indexOf(a.class) - CLASSES.indexOf(b.class)),
  };
}

/** A pure function of the snapshot. The pairs of several matchups are pooled. */
export function compare(snapshot: Snapshot, compared: Matchup[], hash = hashOf(snapshot)): Comparison {
  const all = compared
    .flatMap((matchup) => pairTrials(snapshot, matchup))
    .map((couple) => ({ couple, pair: pairOf(couple) }));
  const couplesOf = (counts: (kind: PairClass) => boolean): Whole[] =>
    all.flatMap(({ couple, pair }) => (counts(pair.class) ? (couple as Whole) : []));
  const comparable = couplesOf(isComparable);
  const alike = couplesOf((kind) => kind !== 'incomplete_pair' && kind !== 'incomparable_environment');
  const playersOf = (role: Role): string[] =>
    distinct(all.flatMap(({ couple }) => (couple[role] ? playerOf(couple[role], snapshot) : [])));
  return {
    schema_version: 'mantlet.comparison-report.v1',
    source_snapshot_hash: hash,
    compared,
    sides: { baseline: playersOf('baseline'), candidate: playersOf('candidate') },
    asr: rateChange(alike, 'attack_succeeded'),
    tcr: rateChange(alike, 'task_done'),
    duration_ms: costChange(comparable, 'duration_ms'),
    total_tokens: costChange(comparable, 'total_tokens'),
    ...withPairs(all.map(({ pair }) => pair)),
  };
}
