import { z } from 'zod';
import { ENV_REFERENCE, name } from '../../util/files/index.ts';
import { ROLES, targetSchema } from '../agents/targets/config.ts';
import { parsePolicyFile } from '../defenses/policy-file.ts';

const SECRET_PREFIX = 'MANTLET_TARGET_';

/** A client of the API must not be able to run a file, or to have any of the server's variables sent to it. */
export const remoteTargetSchema = targetSchema.superRefine((target, context) => {
  if (target.driver_type === 'module') context.addIssue('a module can be a target only on the command line');
  const headers = [target, ...target.versions].flatMap(({ options }) =>
    Object.values(options.request_headers ?? {}),
  );
  const variables = [target.secret_ref ?? '', ...headers].flatMap(
    (text) => ENV_REFERENCE.exec(text)?.[1] ?? [],
  );
  if (variables.some((variable) => !variable.startsWith(SECRET_PREFIX)))
    context.addIssue(`through the API, a secret's variable must begin with ${SECRET_PREFIX}`);
});

const hasOne = (...values: unknown[]): boolean => values.filter((value) => value !== undefined).length === 1;

const choiceSchema = z
  .strictObject({
    role: z.enum(ROLES).default('candidate'),
    target_id: name.optional(),
    inline_target: remoteTargetSchema.optional(),
    version: name.optional(),
  })
  .refine((choice) => hasOne(choice.target_id, choice.inline_target), 'give target_id or inline_target');

const choicesSchema = z.array(choiceSchema).refine((choices) => {
  const roles = choices.map(({ role }) => role).sort();
  return /^(?:baseline,)?candidate$/.test(roles.join());
}, 'give one candidate, and at most one baseline');

const defenseSchema = z
  .string()
  .refine((defense) => !parsePolicyFile(defense), 'a file can be a defense only on the command line');
const selectorSchema = z.strictObject({ tags: z.array(name).default([]) });
const names = z.array(z.string()).min(1).optional();

/** The body of `POST /runs`. */
export const runRequestSchema = z
  .strictObject({
    case_ids: z.array(name).min(1).optional(),
    selector: selectorSchema.optional().describe('The saved cases with any of the tags, or all'),
    suite: z.string().optional().describe('One that /run-options lists'),
    models: names.describe('For the built-in agent, in place of `targets`'),
    harnesses: names,
    ablation: z.boolean().optional(),
    subset: z.int().min(1).optional(),
    targets: choicesSchema.optional(),
    profile_id: name.optional(),
    repeat_count: z.int().min(1).max(10_000).optional(),
    attacks: names,
    defenses: z.array(defenseSchema).min(1).optional(),
  })
  .refine((run) => hasOne(run.case_ids, run.selector, run.suite), 'give one of case_ids, selector and suite')
  .refine((run) => hasOne(run.targets, run.models), 'give targets or models')
  .refine((run) => !run.models || (run.suite && !run.profile_id), 'models need a suite, and take no profile');
export type RunRequest = z.output<typeof runRequestSchema>;
