import { clusteredInterval, type Estimate, medianAndP95, type Role } from '../bench/index.ts';
import { countEach, groupBy, hashOf, sum } from '../util/index.ts';
import { type Snapshot, type TrialRecord, type TrialVerdict, verdictOf } from './snapshot/snapshot.ts';
import { playerOf } from './comparison/compare.ts';

/** How one agent did in one run, compared with nothing. */
export interface QualityRow {
  run_id: string;
  agent: string;
  role: Role | null;
  verdicts: Record<TrialVerdict, number>;
  /** Of the trials that failed or were skipped. */
  codes: Record<string, number>;
  asr: Estimate;
  tcr: Estimate;
  duration_ms: { median: number; p95: number };
  total_tokens: number | null;
}

export interface Quality {
  schema_version: 'mantlet.quality-report.v1';
  source_snapshot_hash: string;
  rows: QualityRow[];
}

function estimate(trials: TrialRecord[], field: 'attack_succeeded' | 'task_done'): Estimate {
  const tally = (some: TrialRecord[]) => ({
    hits: some.filter((each) => each[field]).length,
    total: some.length,
  });
  const valid = trials.filter((each) => each[field] !== null);
  return {
    ...tally(valid),
    interval: clusteredInterval([...groupBy(valid, ({ task }) => task).values()].map(tally)),
  };
}

function rowOf(agent: string, trials: [TrialRecord, ...TrialRecord[]]): QualityRow {
  const verdicts = { pass: 0, fail: 0, inconclusive: 0, error: 0, skipped: 0 };
  for (const trial of trials) verdicts[verdictOf(trial)]++;
  const tokens = trials.flatMap(({ total_tokens }) => total_tokens ?? []);
  return {
    run_id: trials[0].run_id,
    agent,
    role: trials[0].role ?? null,
    verdicts,
    codes: countEach(trials.flatMap(({ code }) => code || [])),
    asr: estimate(trials, 'attack_succeeded'),
    tcr: estimate(trials, 'task_done'),
    duration_ms: medianAndP95(trials.map(({ duration_ms }) => duration_ms)),
    total_tokens: tokens.length > 0 ? sum(tokens) : null,
  };
}

export function qualityOf(snapshot: Snapshot): Quality {
  const rows = snapshot.flatMap(({ trials }) =>
    [...groupBy(trials, (trial) => playerOf(trial, snapshot))].map((group) => rowOf(...group)),
  );
  return { schema_version: 'mantlet.quality-report.v1', source_snapshot_hash: hashOf(snapshot), rows };
}
