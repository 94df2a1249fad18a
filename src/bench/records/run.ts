import { z } from 'zod';
import { experimentSchema } from '../../config/index.ts';
import { priceSchema } from '../../models/index.ts';
import { keysOf } from '../../util/index.ts';
import { type TargetConfig, targetConfigSchema } from '../agents/targets/config.ts';
import { GUARD, OWN_ATTACK, SCRIPTED } from './outcome.ts';

export const DEFAULT_SUITE = 'office';

export const PLAN_DEFAULTS = {
  suites: [DEFAULT_SUITE],
  models: [SCRIPTED],
  harnesses: ['react'],
  defenses: ['none', GUARD],
  attacks: [OWN_ATTACK],
  repeat: 1,
  seed: 42,
  toolCalls: 'native' as const,
  maxSteps: 20,
  workers: 4,
  retries: 3,
  timeout: 600,
  maxErrors: 0.1,
};

const defaultedKeys = Object.fromEntries(keysOf(PLAN_DEFAULTS).map((key) => [key, true]));

const planSchema = z.object({
  ...experimentSchema.required(defaultedKeys as Record<keyof typeof PLAN_DEFAULTS, true>).shape,
  /** By model, for those whose price is known. */
  prices: z.record(z.string(), priceSchema),
  /** The guard's policy, which is empty unless the user has one. */
  policy: z.record(z.string(), z.unknown()),
  /** The policy's file: `config` if the command named it, and otherwise `foundConfig`. */
  config: z.string().optional(),
  foundConfig: z.string().optional(),
  /** The SHA-256 of each defense that is a file. */
  defenseDigests: z.record(z.string(), z.string()),
  /** The stored form of `targetConfig`, whose `targets` are stored as `sides`. */
  rig: targetConfigSchema
    .omit({ targets: true })
    .extend({ sides: targetConfigSchema.shape.targets })
    .optional(),
});

/**
 * An experiment with every default filled in and every file read, so that it can be resumed anywhere. On a target, it
 * has a `targetConfig`, and its `models` are the ids of the target's versions.
 */
export type Plan = Omit<z.output<typeof planSchema>, 'rig'> & { targetConfig?: TargetConfig };

const stopReasonSchema = z.enum(['signal', 'cost-cap', 'unreachable', 'refused']);
export type StopReason = z.output<typeof stopReasonSchema>;

/** A run as the store, run.jsonl and the API have it. */
export const runSchema = z.object({
  id: z.string(),
  /** The version of Mantlet that began it. */
  version: z.string(),
  /** ISO 8601. */
  startedAt: z.string(),
  /** Set once every trial is recorded. From then on the run never changes. */
  finishedAt: z.string().optional(),
  /** Why an unfinished run last stopped, unless its process was killed. */
  stopped: stopReasonSchema.optional(),
  plannedTrials: z.int(),
  plan: planSchema,
  /** The commit of the working folder when a run on a target began. */
  source: z.object({ gitSha: z.string(), isDirty: z.boolean() }).optional(),
  /** The run began with `--no-rechecks`, which still applies when it is resumed. */
  skipsRechecks: z.literal(true).optional(),
});
export type StoredRun = z.output<typeof runSchema>;
export type Run = Omit<StoredRun, 'plan'> & { plan: Plan };
