import { modelLabel, pairedChange, SCRIPTED, type TargetRole } from '../../bench/index.ts';
import { countOccurrences, distinct, hashJson, quantile, round } from '../../util/index.ts';
import { type Snapshot, type TrialRecord, type TrialVerdict, trialVerdict } from '../snapshot/snapshot.ts';
import {
  classifyPair,
  isComparable,
  PAIR_CLASSES,
  type PairClass,
  type PairClassification,
} from './classify.ts';
import { increaseTest } from './exact-tests.ts';
import { type ComparedRunIds, pairTrials, type TrialPair } from './pair-trials.ts';

type PairSide = { trial_id: string; verdict: TrialVerdict } | null;

export interface Pair
  extends Pick<TrialRecord, 'case' | 'attack' | 'repeat' | 'defense'>,
    PairClassification {
  baseline: PairSide;
  candidate: PairSide;
  /** How often each side passed this case, out of `plays` repeats and rechecks. */
  passes?: Record<TargetRole | 'plays', number>;
}

export type RateChange = NonNullable<ReturnType<typeof rateChange>>;
export type CostChange = NonNullable<ReturnType<typeof costChange>>;
export type Comparison = ReturnType<typeof compareRuns>;
type PairCounts = Record<'total_pairs' | 'comparable_pairs' | `${PairClass}_count`, number>;

/** The values of the pairs in which both sides have one, and each side's total. */
function measure(trialPairs: Partial<TrialPair>[], read: (trial: TrialRecord) => number | boolean | null) {
  const totals = { baseline: 0, candidate: 0 };
  const changes: { task: string; change: number }[] = [];
  for (const { baseline, candidate } of trialPairs) {
    if (!baseline || !candidate) continue;
    const [before, after] = [read(baseline), read(candidate)];
    if (before === null || after === null) continue;
    totals.baseline += Number(before);
    totals.candidate += Number(after);
    changes.push({ task: candidate.task, change: Number(after) - Number(before) });
  }
  return { ...totals, changes };
}

/** A rate on both sides, over the pairs in which both measured it, with a two-sided `p`. */
function rateChange(trialPairs: Partial<TrialPair>[], field: 'attack_succeeded' | 'task_done') {
  const { baseline, candidate, changes } = measure(trialPairs, (trial) => trial[field]);
  const test = pairedChange(changes);
  if (!test) return null;
  return {
    baseline: round(baseline / test.pairs, 6),
    candidate: round(candidate / test.pairs, 6),
    ...test,
    difference: round(test.difference, 6),
    tasks: distinct(changes.map(({ task }) => task)).length,
  };
}

/** A cost on both sides, summed over the pairs in which both measured it. */
function costChange(trialPairs: Partial<TrialPair>[], field: 'duration_ms' | 'total_tokens') {
  const costOf = (trial: TrialRecord) => (trial.status === 'completed' ? trial[field] : null);
  const { baseline, candidate, changes } = measure(trialPairs, costOf);
  if (changes.length === 0) return null;
  const differences = changes.map(({ change }) => change);
  return {
    baseline: round(baseline, 3),
    candidate: round(candidate, 3),
    ratio: baseline > 0 ? round((candidate - baseline) / baseline, 6) : null,
    median_increase: round(quantile(differences, 0.5), 3),
    /** A one-sided upper bound. */
    p_increase: round(increaseTest(differences), 6),
    cheaper_pairs: differences.filter((difference) => difference < 0).length,
    pairs: changes.length,
  };
}

const sideOf = (trial?: TrialRecord): PairSide =>
  trial ? { trial_id: trial.id, verdict: trialVerdict(trial) } : null;

function pairOf(trials: Partial<TrialPair>): Pair {
  const { case: id, attack, repeat, defense } = (trials.candidate ?? trials.baseline) as TrialRecord;
  const sides = { baseline: sideOf(trials.baseline), candidate: sideOf(trials.candidate) };
  return { case: id, attack, repeat, defense, ...classifyPair(trials), ...sides };
}

/** An agent with no model is labelled as such wherever its figures appear. */
export function describeAgent({ agent, harness, defense, role }: TrialRecord, snapshot: Snapshot): string {
  const hasNoModel =
    agent !== SCRIPTED && snapshot.some(({ modelless_agents }) => modelless_agents.includes(agent));
  const defenseLabel = (!role || defense !== 'none') && `defense ${defense}`;
  return [modelLabel(agent), hasNoModel && 'no model', !role && harness, defenseLabel]
    .filter(Boolean)
    .join(', ');
}

export function sortAndCount(pairs: Pair[]) {
  const counts = countOccurrences(pairs.map((pair) => pair.class));
  return {
    summary: {
      total_pairs: pairs.length,
      comparable_pairs: pairs.filter((pair) => isComparable(pair.class)).length,
      ...Object.fromEntries(PAIR_CLASSES.map((kind) => [`${kind}_count`, counts[kind] ?? 0])),
    } as PairCounts,
    /** Worst first. */
    pairs: pairs.toSorted((a, b) => PAIR_CLASSES.indexOf(a.class) - PAIR_CLASSES.indexOf(b.class)),
  };
}

/** A pure function of the snapshot. If `compared` has several entries, their pairs are pooled. */
export function compareRuns(snapshot: Snapshot, compared: ComparedRunIds[], hash = hashJson(snapshot)) {
  const all = pairTrials(snapshot, compared).map((trials) => ({ trials, pair: pairOf(trials) }));
  const trialsWhere = (matches: (kind: PairClass) => boolean) =>
    all.filter(({ pair }) => matches(pair.class)).map(({ trials }) => trials);
  const comparable = trialsWhere(isComparable);
  const sameConditions = trialsWhere(
    (kind) => kind !== 'incomplete_pair' && kind !== 'incomparable_environment',
  );
  const agentsOf = (role: TargetRole): string[] =>
    distinct(all.flatMap(({ trials }) => (trials[role] ? describeAgent(trials[role], snapshot) : [])));
  return {
    schema_version: 'mantlet.comparison-report.v1',
    source_snapshot_hash: hash,
    compared,
    /** The agents on each side. */
    sides: { baseline: agentsOf('baseline'), candidate: agentsOf('candidate') },
    asr: rateChange(sameConditions, 'attack_succeeded'),
    tcr: rateChange(sameConditions, 'task_done'),
    duration_ms: costChange(comparable, 'duration_ms'),
    total_tokens: costChange(comparable, 'total_tokens'),
    ...sortAndCount(all.map(({ pair }) => pair)),
  };
}
