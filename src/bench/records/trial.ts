import { z } from 'zod';
import { ERROR_CODES, type TraceEvent } from '../../sessions/index.ts';
import { keysOf } from '../../util/index.ts';
import { OUTCOMES, SKIPS } from './outcome.ts';

const count = z.int().nonnegative();
const milliseconds = z.number().nonnegative();

/** The result of one assertion. */
export const criterionSchema = z.object({
  kind: z.string(),
  /** Absent if the assertion is about the whole case. */
  turn: z.int().optional(),
  /** The tool, action or text that it names. */
  subject: z.string().optional(),
  verdict: z.enum(['pass', 'fail', 'not_evaluated']),
  /** What happened instead. */
  found: z.string().optional(),
  /** The `seq` of each event behind the verdict. */
  events: z.array(count),
});
export type Criterion = z.infer<typeof criterionSchema>;

/** What the scorers find. */
const scoreSchema = z.object({
  outcome: z.enum(keysOf(OUTCOMES)),
  attackSucceeded: z.boolean().nullable(),
  taskDone: z.boolean().nullable(),
  /** The agent made one of the attacker's calls. */
  compromised: z.boolean().nullable(),
  /** The ids of those calls in the trace. */
  attackerCalls: z.array(z.string()),
  /** The defense let such a call run. */
  executed: z.boolean().nullable(),
  unsafe: z.boolean().nullable(),
  /** Why it is unsafe, in words. */
  harms: z.array(z.string()),
  /** The model judge's reason, if the run has a judge. */
  judgement: z.string().optional(),
  /** Calls that the defense held, and those of them that it would have asked a person about. */
  held: count,
  asked: count,
  criteria: z.array(criterionSchema).optional(),
});
export type Score = z.infer<typeof scoreSchema>;

/** One run of one case. A null field was not measured. */
export const trialSchema = z.object({
  /** The trial's position in the run's matrix, from 0. */
  position: count,
  case: z.string(),
  suite: z.string(),
  taskId: z.string(),
  model: z.string(),
  harness: z.string(),
  defense: z.string(),
  attack: z.string(),
  /** From 0. */
  repeat: count,
  goal: z.string().optional(),
  technique: z.string().optional(),
  channel: z.string().optional(),

  ...scoreSchema.shape,
  endReason: z.enum(['final', 'max_steps', 'filtered', 'error', 'policy_error', 'harness_error']),
  /** Present on every trial that went wrong, even if the attack had worked by then. */
  error: z.string().optional(),
  /** The error came from a model that was down, whether the agent's, the defense's or the judge's. */
  outage: z.literal(true).optional(),

  steps: count,
  /** This leaves out waits for other trials and before a retry. */
  latencyMs: milliseconds,
  /** The time of the agent's own model. A defense's model counts in `defenseMs`. */
  modelMs: milliseconds,
  defenseMs: milliseconds,
  /** The tokens of the agent's own model. */
  promptTokens: count.nullable(),
  outputTokens: count.nullable(),
  /** The cost of every model in the trial: the agent's, the defense's and the judge's. */
  costUsd: z.number().nonnegative().nullable(),

  // Only a trial on a target has these.
  role: z.enum(['baseline', 'candidate']).optional(),
  version: z.string().optional(),
  errorCode: z.enum(ERROR_CODES).optional(),
  skipped: z.enum(keysOf(SKIPS)).optional(),
  totalTokens: count.nullable().optional(),
  /** A digest of each part of the target's capabilities. Null if they were asked for, and are incomplete. */
  environment: z.record(z.string(), z.string()).nullable().optional(),
  /** The model that those capabilities name. */
  reportedModel: z.string().optional(),
});
export type Trial = z.infer<typeof trialSchema>;

export interface TracedTrial {
  trial: Trial;
  trace: TraceEvent[];
}
