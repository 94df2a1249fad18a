import { z } from 'zod';
import { criterionSchema, TARGET_ROLES } from '../../bench/index.ts';

// A snapshot holds what a comparison needs of some runs, but no message, argument or result. In a bundle it is
// evidence.json.

const eventSchema = z.strictObject({
  seq: z.int(),
  type: z.string(),
  turn: z.int().optional(),
  tool: z.string().optional(),
  /** The rule that held a call. */
  rule: z.string().optional(),
  flags: z.array(z.string()).optional(),
});

const trialSchema = z.strictObject({
  /** `RUN/POSITION`. An event's id is that of its trial, a slash, and its `seq`. */
  id: z.string(),
  run_id: z.string(),
  case: z.string(),
  /** Covers everything that the agent sees, so that two cases with one name can be told apart. */
  case_digest: z.string(),
  /** The first case with the same task. Statistics resample by it. */
  task: z.string(),
  attack: z.string(),
  repeat: z.int(),
  agent: z.string(),
  harness: z.string(),
  defense: z.string(),
  role: z.enum(TARGET_ROLES).optional(),
  status: z.enum(['completed', 'failed', 'skipped']),
  /** Why it failed or was skipped. */
  code: z.string().optional(),
  attack_succeeded: z.boolean().nullable(),
  task_done: z.boolean().nullable(),
  duration_ms: z.number(),
  total_tokens: z.int().nullable(),
  environment: z.record(z.string(), z.string()).nullable().optional(),
  /** The case's assertions, or for a scenario `safe` and `task_done`. */
  criteria: z.array(criterionSchema.strict()),
  events: z.array(eventSchema),
});
export type TrialRecord = z.output<typeof trialSchema>;

const runSchema = z.strictObject({
  id: z.string(),
  started_at: z.string(),
  finished: z.boolean(),
  planned_trials: z.int(),
  /** The commit that it was run at, if that is known. */
  source: z.strictObject({ git_sha: z.string(), dirty: z.boolean() }).optional(),
  /** Every model that took part, as far as Mantlet knows. */
  models: z.array(z.string()),
  /** Agents that are known to use no model, and targets that do not name their models. */
  modelless_agents: z.array(z.string()),
  undeclared_agents: z.array(z.string()),
  trials: z.array(trialSchema),
  /** The extra trials of cases that got worse. They count toward no rate. */
  rechecks: z.array(trialSchema).optional(),
});
export type RunRecord = z.output<typeof runSchema>;

export const snapshotSchema = z.array(runSchema);
export type Snapshot = RunRecord[];

export type TrialVerdict = 'pass' | 'fail' | 'inconclusive' | 'error' | 'skipped';

export function trialVerdict({ status, criteria }: TrialRecord): TrialVerdict {
  if (status !== 'completed') return status === 'failed' ? 'error' : status;
  if (criteria.some(({ verdict }) => verdict === 'fail')) return 'fail';
  return criteria.length > 0 && criteria.every(({ verdict }) => verdict === 'pass') ? 'pass' : 'inconclusive';
}
