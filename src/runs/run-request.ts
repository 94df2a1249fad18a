import { z } from 'zod';
import type { Case } from '../core/case.ts';
import { distinct } from '../core/collections.ts';
import { MantletError } from '../core/errors.ts';
import { ENV_REFERENCE, name } from '../core/file-schemas.ts';
import { DEFAULT_SUITE, type Plan } from '../core/run.ts';
import { ROLES, targetSchema } from '../core/target.ts';
import { parsePolicyFile } from '../defenses/policy-file.ts';
import type { Catalog, Kind, Saved } from '../store/catalog.ts';
import { caseOf } from '../suites/dialogues/read-dialogue.ts';
import { loadSuites } from '../suites/load-suite.ts';
import { makePlan } from './plan.ts';
import { type Choice, rigOf, settingsOf } from './rig.ts';
import { selectCases } from './select-cases.ts';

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
    suite: z.literal(DEFAULT_SUITE).optional(),
    targets: z.array(choiceSchema).refine(
      (all) =>
        /^(?:baseline,)?candidate$/.test(
          all
            .map(({ role }) => role)
            .sort()
            .join(),
        ),
      'give one candidate, and at most one baseline',
    ),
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
  );
export type RunRequest = z.output<typeof runRequestSchema>;

async function saved<Name extends Kind>(catalog: Catalog, kind: Name, id: string): Promise<Saved<Name>> {
  const item = await catalog.get(kind, id);
  if (item) return item;
  throw new MantletError(`"${id}" is not among the saved ${kind}.`, {
    hint: `GET /api/v1/${kind} lists them.`,
  });
}

const CATALOG = 'saved-cases';

async function casesFor(catalog: Catalog, { case_ids, suite }: RunRequest, home: string): Promise<Case[]> {
  if (suite) return loadSuites([suite], { home });
  const dialogues = case_ids
    ? await Promise.all(distinct(case_ids).map((id) => saved(catalog, 'cases', id)))
    : (await catalog.list('cases')).items.filter(({ review_status }) => review_status !== 'rejected');
  if (dialogues.length === 0)
    throw new MantletError('No case is saved.', { hint: 'POST one to /api/v1/cases.' });
  return dialogues.map((each) => caseOf(each, { id: each.id, suite: CATALOG, origin: CATALOG }));
}

/** `policy` is the guard's, for a defense that is the guard. */
export async function planRequest(
  catalog: Catalog,
  request: RunRequest,
  { home, policy }: { home: string; policy: Plan['policy'] },
): Promise<{ plan: Plan; cases: Case[] }> {
  const { targets, profile_id, repeat_count, selector, suite = CATALOG, attacks, defenses } = request;
  const choices = await Promise.all(
    targets.map(
      async ({ role, version, target_id = '', inline_target }): Promise<Choice> => ({
        role,
        version,
        target: inline_target ?? (await saved(catalog, 'targets', target_id)),
      }),
    ),
  );
  const profile = profile_id === undefined ? undefined : await saved(catalog, 'profiles', profile_id);
  const experiment = {
    ...settingsOf(profile),
    suites: [suite],
    ...(repeat_count && { repeat: repeat_count }),
    ...(selector?.tags.length && { tags: selector.tags }),
    ...(attacks && { attacks }),
    ...(defenses && { defenses }),
  };
  const plan = await makePlan(experiment, { policy }, rigOf(choices, profile));
  return { plan, cases: selectCases(await casesFor(catalog, request, home), plan, () => undefined) };
}
