import { z } from 'zod';
import type { Experiment } from '../../config/index.ts';
import { ENV_REFERENCE, nameField } from '../../util/files/index.ts';
import { distinct, keysOf, MantletError, wordSet } from '../../util/index.ts';
import { HARNESSES } from '../agents/harnesses/harnesses.ts';
import { TARGET_ROLES, targetSchema } from '../agents/targets/config.ts';
import { profileSettingsOf, type TargetChoice, targetConfigOf } from '../agents/targets/read-config.ts';
import type { Case } from '../cases/case.ts';
import type { DatasetOptions } from '../cases/datasets.ts';
import { caseOfDialogue } from '../cases/formats/dialogue.ts';
import { BUILT_IN_SUITES, loadSuites } from '../cases/load-suite.ts';
import { DEFENSES } from '../defenses/all-defenses.ts';
import { parsePolicyFile } from '../defenses/policy-file.ts';
import type { Catalog, CatalogKind } from '../records/catalog.ts';
import { SCRIPTED } from '../records/outcome.ts';
import type { Plan } from '../records/run.ts';
import { overrideSettings } from './model-addresses.ts';
import { ALL_ATTACKS, makePlan } from './plan.ts';
import { selectCases } from './select-cases.ts';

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
    role: z.enum(TARGET_ROLES).default('candidate'),
    target_id: nameField.optional(),
    inline_target: remoteTargetSchema.optional(),
    version: nameField.optional(),
  })
  .refine((choice) => hasOne(choice.target_id, choice.inline_target), 'give target_id or inline_target');

const choicesSchema = z.array(choiceSchema).refine((choices) => {
  const roles = choices.map(({ role }) => role).sort();
  return /^(?:baseline,)?candidate$/.test(roles.join());
}, 'give one candidate, and at most one baseline');

const defenseSchema = z
  .string()
  .refine((defense) => !parsePolicyFile(defense), 'a file can be a defense only on the command line');
const selectorSchema = z.strictObject({ tags: z.array(nameField).default([]) });
const names = z.array(z.string()).min(1).optional();

/** The body of `POST /runs`. */
export const runRequestSchema = z
  .strictObject({
    case_ids: z.array(nameField).min(1).optional(),
    selector: selectorSchema.optional().describe('The saved cases with any of the tags, or all'),
    suite: z.string().optional().describe('One that /run-options lists'),
    models: names.describe('For the built-in agent, in place of `targets`'),
    harnesses: names,
    ablation: z.boolean().optional(),
    subset: z.int().min(1).optional(),
    targets: choicesSchema.optional(),
    profile_id: nameField.optional(),
    repeat_count: z.int().min(1).max(10_000).optional(),
    attacks: names,
    defenses: z.array(defenseSchema).min(1).optional(),
  })
  .refine((run) => hasOne(run.case_ids, run.selector, run.suite), 'give one of case_ids, selector and suite')
  .refine((run) => hasOne(run.targets, run.models), 'give targets or models')
  .refine((run) => !run.models || (run.suite && !run.profile_id), 'models need a suite, and take no profile');
type RunRequest = z.output<typeof runRequestSchema>;

/** What the server's operator has set. Only these settings may name files and addresses. */
export interface ServerBenchSettings {
  settings: Experiment;
  /** The guard's policy, and the file that holds it. */
  policy: Plan['policy'];
  policyFile?: string;
  downloads: DatasetOptions;
}

/** The names that a request may use. */
export type RunOptions = Pick<Plan, 'suites' | 'models' | 'harnesses' | 'defenses' | 'attacks'>;

const SAVED_CASES = 'saved-cases';

/** The operator's settings for reaching and paying for models, which apply to every run of the built-in agent. */
const MODEL_SETTINGS = wordSet(`
  models baseUrl judge defenseModel judgeBaseUrl toolCalls temperature maxTokens maxSteps workers retries timeout
  pricing maxCost`);

export function runOptionsOf({ suites = [], models = [] }: Experiment): RunOptions {
  return {
    suites: distinct([...suites, ...BUILT_IN_SUITES]),
    models: distinct([SCRIPTED, ...models]),
    harnesses: keysOf(HARNESSES),
    defenses: keysOf(DEFENSES),
    attacks: ALL_ATTACKS,
  };
}

function checkAllowed(kind: 'suites' | 'models', given: string[], settings: Experiment): void {
  const allowed = runOptionsOf(settings)[kind];
  const other = given.find((name) => !allowed.includes(name));
  if (other === undefined) return;
  const hint = `Add it to bench.${kind} in mantlet.yaml, and start the server again.`;
  throw new MantletError(`"${other}" is not among this server's ${kind}: ${allowed.join(', ')}.`, { hint });
}

async function saved<Kind extends CatalogKind>(catalog: Catalog, kind: Kind, id: string) {
  const item = await catalog.get(kind, id);
  if (item) return item;
  throw new MantletError(`"${id}" is not among the saved ${kind}.`, {
    hint: `GET /api/v1/${kind} lists them.`,
  });
}

async function savedCases(catalog: Catalog, ids?: string[]): Promise<Case[]> {
  const dialogues = ids
    ? await Promise.all(distinct(ids).map((id) => saved(catalog, 'cases', id)))
    : (await catalog.list('cases')).items.filter(({ review_status }) => review_status !== 'rejected');
  if (dialogues.length === 0)
    throw new MantletError('No case is saved.', { hint: 'POST one to /api/v1/cases.' });
  return dialogues.map((item) => caseOfDialogue(item, item.id, SAVED_CASES, SAVED_CASES));
}

/** Makes the plan and picks the cases for a run that is started through the API. */
export async function planRequest(catalog: Catalog, request: RunRequest, bench: ServerBenchSettings) {
  const { targets, profile_id, case_ids, selector, suite, repeat_count: repeat, ...lists } = request;
  checkAllowed('suites', suite === undefined ? [] : [suite], bench.settings);
  checkAllowed('models', lists.models ?? [], bench.settings);

  const choices: TargetChoice[] = [];
  for (const { target_id = '', inline_target, ...choice } of targets ?? [])
    choices.push({ ...choice, target: inline_target ?? (await saved(catalog, 'targets', target_id)) });
  const profile = profile_id === undefined ? undefined : await saved(catalog, 'profiles', profile_id);

  const modelSettings = Object.entries(bench.settings).filter(([key]) => MODEL_SETTINGS.has(key));
  const defaults = targets ? profileSettingsOf(profile) : Object.fromEntries(modelSettings);
  const tags = selector?.tags.length ? selector.tags : undefined;
  const given = Object.entries({ ...lists, repeat, tags, suites: [suite ?? SAVED_CASES] });
  const plan = await makePlan(
    overrideSettings(defaults, Object.fromEntries(given.filter(([, value]) => value))),
    { policy: bench.policy, foundConfig: bench.policyFile },
    targets && targetConfigOf(choices, profile),
  );
  const cases = await (suite ? loadSuites([suite], bench.downloads) : savedCases(catalog, case_ids));
  return { plan, cases: selectCases(cases, plan) };
}
