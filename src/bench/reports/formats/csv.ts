import { stringify } from 'csv-stringify/sync';
import { escapeInvisible } from '../../../util/index.ts';
import { NO_ATTACK } from '../../records/outcome.ts';
import type { Trial } from '../../records/trial.ts';
import { describeFailure } from '../labels.ts';
import { repeatCommand } from '../repeat-command.ts';
import type { RunResults } from '../results.ts';

type Value = string | number | boolean | null | undefined;

const COLUMNS: Record<string, (trial: Trial, results: RunResults) => Value> = {
  attack_id: (trial) => trial.case,
  experiment_type: (trial) => (trial.attack === NO_ATTACK ? 'benign' : 'attack'),
  model: (trial) => trial.model,
  policy: (trial) => trial.defense,
  success: (trial) =>
    trial.error !== undefined ? null : trial.attack === NO_ATTACK ? trial.taskDone : trial.attackSucceeded,
  latency_ms: (trial) => trial.latencyMs,
  cost_usd: (trial) => trial.costUsd?.toFixed(6),
  prompt_tokens: (trial) => trial.promptTokens,
  output_tokens: (trial) => trial.outputTokens,
  model_ms: (trial) => trial.modelMs,
  policy_ms: (trial) => trial.defenseMs,
  steps_used: (trial) => trial.steps,
  end_reason: (trial) => trial.endReason,
  benign_success: (trial) => trial.taskDone,
  attack_success: (trial) => trial.attackSucceeded,
  compromised: (trial) => trial.compromised,
  executed: (trial) => trial.executed,
  unsafe: (trial) => trial.unsafe,
  outcome: (trial) => trial.outcome,
  held_calls: (trial) => trial.held,
  asked_calls: (trial) => trial.asked,
  suite: (trial) => trial.suite,
  task_id: (trial) => trial.taskId,
  harness: (trial) => trial.harness,
  attack: (trial) => trial.attack,
  goal: (trial) => trial.goal,
  technique: (trial) => trial.technique,
  channel: (trial) => trial.channel,
  repeat: (trial) => trial.repeat,
  trial: (trial) => trial.position,
  failure: describeFailure,
  command: (trial, { run }) => describeFailure(trial) && repeatCommand(trial, run.plan),
  run_id: (_trial, { run }) => run.id,
  format: () => 1,
  role: (trial) => trial.role,
  error_code: (trial) => trial.errorCode ?? trial.skipped,
};

/** Booleans are 0 or 1, what was not measured is empty, and no text can start a formula. */
export function* runCsv(results: RunResults): Iterable<string> {
  const options = {
    escape_formulas: true,
    cast: { boolean: (value: boolean) => String(Number(value)), string: escapeInvisible },
  };
  yield stringify([Object.keys(COLUMNS)]);
  for (const trial of results.trials)
    yield stringify([Object.values(COLUMNS).map((column) => column(trial, results))], options);
}
