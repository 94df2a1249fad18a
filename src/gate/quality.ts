import { clusteredInterval, type Estimate, medianAndP95 } from '../bench/index.ts';
import { countOccurrences, groupBy, hashJson, sum } from '../util/index.ts';
import { describeAgent } from './comparison/compare.ts';
import { type Snapshot, type TrialRecord, trialVerdict } from './snapshot/snapshot.ts';

export type QualityReport = ReturnType<typeof qualityReport>;

function estimate(trials: TrialRecord[], field: 'attack_succeeded' | 'task_done'): Estimate {
  const tally = (group: TrialRecord[]) => ({
    hits: group.filter((trial) => trial[field]).length,
    total: group.length,
  });
  const valid = trials.filter((trial) => trial[field] !== null);
  const tasks = [...groupBy(valid, ({ task }) => task).values()];
  return { ...tally(valid), interval: clusteredInterval(tasks.map(tally)) };
}

/** How one agent did in one run, without a comparison. */
function rowOf(agent: string, trials: [TrialRecord, ...TrialRecord[]]) {
  const verdicts = { pass: 0, fail: 0, inconclusive: 0, error: 0, skipped: 0 };
  for (const trial of trials) verdicts[trialVerdict(trial)]++;
  const tokens = trials.flatMap(({ total_tokens }) => total_tokens ?? []);
  return {
    run_id: trials[0].run_id,
    agent,
    role: trials[0].role ?? null,
    verdicts,
    /** How many trials failed or were skipped with each code. */
    codes: countOccurrences(trials.flatMap(({ code }) => code || [])),
    asr: estimate(trials, 'attack_succeeded'),
    tcr: estimate(trials, 'task_done'),
    duration_ms: medianAndP95(trials.map(({ duration_ms }) => duration_ms)),
    total_tokens: tokens.length > 0 ? sum(tokens) : null,
  };
}

export function qualityReport(snapshot: Snapshot) {
  const rows = snapshot.flatMap(({ trials }) =>
    [...groupBy(trials, (trial) => describeAgent(trial, snapshot))].map((group) => rowOf(...group)),
  );
  return { schema_version: 'mantlet.quality-report.v1', source_snapshot_hash: hashJson(snapshot), rows };
}
