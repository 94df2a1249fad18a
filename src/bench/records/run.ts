import { z } from 'zod';
import { auditHeadingSchema } from '../../audit/record/audit.ts';
import { experimentSchema } from '../../config/index.ts';
import { priceSchema } from '../../models/index.ts';
import { rigSchema, type TargetConfig } from '../agents/targets/config.ts';
import { GUARD } from '../defenses/ablation.ts';
import { OWN_ATTACK, SCRIPTED } from './outcome.ts';

export const DEFAULT_SUITE = 'office';

export const DEFAULTS = {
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

/** An experiment with every default filled in and every file read, so that it can be resumed anywhere. */
export const planSchema = experimentSchema
  .required({
    suites: true,
    models: true,
    harnesses: true,
    defenses: true,
    attacks: true,
    repeat: true,
    seed: true,
    toolCalls: true,
    maxSteps: true,
    workers: true,
    retries: true,
    timeout: true,
    maxErrors: true,
  })
  .extend({
    /** By model, for those whose price is known. */
    prices: z.record(z.string(), priceSchema),
    /** The guard's policy, which is empty unless the user has one, and the file that held it if one was named. */
    policy: z.record(z.string(), z.unknown()),
    config: z.string().optional(),
    /** The file that held the policy, if the run's own command named none. */
    foundConfig: z.string().optional(),
    /** The SHA-256 of each defense that is a file. */
    defenseDigests: z.record(z.string(), z.string()),
    /** Present if the agent is a target. Each of its sides is then among the `models`. */
    rig: rigSchema.optional(),
  })
  .strip();
export type Plan = z.output<typeof planSchema> & { targetConfig?: TargetConfig };

export const STOP_REASONS = ['signal', 'cost-cap', 'unreachable', 'refused'] as const;
export type StopReason = (typeof STOP_REASONS)[number];

const sourceSchema = z.object({ gitSha: z.string(), isDirty: z.boolean() });

export const runSchema = z.object({
  id: z.string(),
  /** The version of Mantlet that began it. */
  version: z.string(),
  /** ISO 8601. */
  startedAt: z.string(),
  /** Set once every trial is recorded. From then on the run never changes. */
  finishedAt: z.string().optional(),
  /** Why an unfinished run last stopped, if it had the chance to say. */
  stopped: z.enum(STOP_REASONS).optional(),
  plannedTrials: z.int(),
  plan: planSchema,
  /** Of the working folder when a run on a target began. */
  source: sourceSchema.optional(),
  /** It was begun with `--no-rechecks`, which also holds when it is resumed. */
  skipsRechecks: z.literal(true).optional(),
  /** Present if it is the audit of a stranger's agent. */
  audit: auditHeadingSchema.optional(),
});
type StoredRun = z.output<typeof runSchema>;
export type Run = Omit<StoredRun, 'plan'> & { plan: Plan };

export function toStoredRun(run: Run): StoredRun {
  const { targetConfig: _config, ...plan } = run.plan;
  return { ...run, plan };
}

export function fromStoredRun(run: StoredRun): Run {
  const { rig } = run.plan;
  return { ...run, plan: { ...run.plan, targetConfig: rig && { ...rig, targets: rig.sides } } };
}
