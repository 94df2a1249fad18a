import { z } from 'zod';
import { ENV_REFERENCE, name } from '../../util/files/index.ts';
import { ROLES, targetSchema } from '../agents/targets/config.ts';
import { parsePolicyFile } from '../defenses/policy-file.ts';

const SECRET_PREFIX = 'MANTLET_TARGET_';

/** Whoever can reach the API must not thereby run a file, or have any variable of the server's sent to them. */
export const remoteTargetSchema = targetSchema.superRefine(
  ({ driver_type, secret_ref, options, versions }, context) => {
    if (driver_type === 'module') context.addIssue('a module can be a target only on the command line');
    const headers = [options, ...versions.map((each) => each.options)].flatMap(({ request_headers = {} }) =>
      Object.values(request_headers),
    );
    const variables = [secret_ref ?? '', ...headers].flatMap((each) => ENV_REFERENCE.exec(each)?.[1] ?? []);
    if (variables.some((each) => !each.startsWith(SECRET_PREFIX)))
      context.addIssue(`through the API, a secret's variable must begin with ${SECRET_PREFIX}`);
  },
);

const hasOne = (...values: unknown[]): boolean => values.filter((each) => each !== undefined).length === 1;

const choiceSchema = z
  .strictObject({
    role: z.enum(ROLES).default('candidate'),
    target_id: name.optional(),
    inline_target: remoteTargetSchema.optional(),
    version: name.optional(),
  })
  .refine(
    ({ target_id, inline_target }) => hasOne(target_id, inline_target),
    'give target_id or inline_target',
  );

export const runRequestSchema = z
  .strictObject({
    case_ids: z.array(name).min(1).optional(),
    selector: z
      .strictObject({ tags: z.array(name).default([]) })
      .optional()
      .describe('The saved cases with any of the tags, or all'),
    suite: z.string().optional().describe('One that /run-options lists'),
    models: z.array(z.string()).min(1).optional().describe('For the built-in agent, in place of `targets`'),
    harnesses: z.array(z.string()).min(1).optional(),
    ablation: z.boolean().optional(),
    subset: z.int().min(1).optional(),
    targets: z
      .array(choiceSchema)
      .refine(
        (all) =>
          /^(?:baseline,)?candidate$/.test(
            all
              .map(({ role }) => role)
              .sort()
              .join(),
          ),
        'give one candidate, and at most one baseline',
      )
      .optional(),
    profile_id: name.optional(),
    repeat_count: z.int().min(1).max(10_000).optional(),
    attacks: z.array(z.string()).min(1).optional(),
    defenses: z
      .array(
        z
          .string()
          .refine((each) => !parsePolicyFile(each), 'a file can be a defense only on the command line'),
      )
      .min(1)
      .optional(),
  })
  .refine(
    ({ case_ids, selector, suite }) => hasOne(case_ids, selector, suite),
    'give one of case_ids, selector and suite',
  )
  .refine(({ targets, models }) => hasOne(targets, models), 'give targets or models')
  .refine(
    ({ models, suite, profile_id }) => !models || (suite && !profile_id),
    'models go with a suite, and with no profile',
  );
export type RunRequest = z.output<typeof runRequestSchema>;
