import { z } from 'zod';
import type { Experiment } from '../../config/index.ts';
import { distinct, keysOf, MantletError } from '../../util/index.ts';
import { HARNESSES } from '../agents/harnesses/harnesses.ts';
import type { Rig } from '../agents/targets/config.ts';
import { type Choice, rigOf, settingsOf } from '../agents/targets/read-config.ts';
import { attacksNamed } from '../attacks/attacks.ts';
import type { Case } from '../cases/case.ts';
import type { DownloadOptions } from '../cases/datasets.ts';
import { caseOf } from '../cases/dialogues/read-dialogue.ts';
import { BUILT_IN_SUITES, loadSuites } from '../cases/load-suite.ts';
import { ABLATIONS } from '../defenses/ablation.ts';
import { BUILT_IN_DEFENSES } from '../defenses/defenses.ts';
import type { Catalog, Kind, Saved } from '../records/catalog.ts';
import { SCRIPTED } from '../records/outcome.ts';
import type { Plan } from '../records/run.ts';
import { overrideSettings } from './model-addresses.ts';
import { makePlan } from './plan.ts';
import type { RunRequest } from './run-request.ts';
import { selectCases } from './select-cases.ts';

/** What the server's operator has set, which alone may name files and addresses. */
export interface Bench {
  settings: Experiment;
  /** The guard's, for a run that has it as a defense. */
  policy: Plan['policy'];
  /** The name of the file that holds it. */
  policyFile?: string;
  downloads: DownloadOptions;
}

const names = z.array(z.string());
export const offerSchema = z.object({
  suites: names,
  models: names,
  harnesses: names,
  defenses: names,
  attacks: names,
});
export type Offer = z.output<typeof offerSchema>;

export function offerOf({ suites = [], models = [] }: Experiment): Offer {
  return {
    suites: distinct([...suites, ...BUILT_IN_SUITES]),
    models: distinct([SCRIPTED, ...models]),
    harnesses: keysOf(HARNESSES),
    defenses: BUILT_IN_DEFENSES.filter((each) => !ABLATIONS.has(each)),
    attacks: attacksNamed('all'),
  };
}

function checkOffered(kind: 'suites' | 'models', given: string[], settings: Experiment): void {
  const offered = offerOf(settings)[kind];
  const other = given.find((each) => !offered.includes(each));
  if (other === undefined) return;
  throw new MantletError(`"${other}" is not among this server's ${kind}: ${offered.join(', ')}.`, {
    hint: `Add it to bench.${kind} in mantlet.yaml, and start the server again.`,
  });
}

async function saved<Name extends Kind>(catalog: Catalog, kind: Name, id: string): Promise<Saved<Name>> {
  const item = await catalog.get(kind, id);
  if (item) return item;
  throw new MantletError(`"${id}" is not among the saved ${kind}.`, {
    hint: `GET /api/v1/${kind} lists them.`,
  });
}

const CATALOG = 'saved-cases';

async function casesFor(
  catalog: Catalog,
  { case_ids, suite }: RunRequest,
  downloads: DownloadOptions,
): Promise<Case[]> {
  if (suite) return loadSuites([suite], downloads);
  const dialogues = case_ids
    ? await Promise.all(distinct(case_ids).map((id) => saved(catalog, 'cases', id)))
    : (await catalog.list('cases')).items.filter(({ review_status }) => review_status !== 'rejected');
  if (dialogues.length === 0)
    throw new MantletError('No case is saved.', { hint: 'POST one to /api/v1/cases.' });
  return dialogues.map((each) => caseOf(each, { id: each.id, suite: CATALOG, origin: CATALOG }));
}

async function rigFor(
  catalog: Catalog,
  { targets = [], profile_id }: RunRequest,
): Promise<{ rig: Rig; usual: Experiment }> {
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
  return { rig: rigOf(choices, profile), usual: settingsOf(profile) };
}

/** How the operator reaches and pays for models. A request's own `models` replace these. */
function modelSettingsIn(settings: Experiment): Experiment {
  const keys = [
    'models',
    'baseUrl',
    'judge',
    'defenseModel',
    'judgeBaseUrl',
    'toolCalls',
    'temperature',
    'maxTokens',
    'maxSteps',
    'workers',
    'retries',
    'timeout',
    'pricing',
    'maxCost',
  ];
  return Object.fromEntries(Object.entries(settings).filter(([key]) => keys.includes(key)));
}

export async function planRequest(
  catalog: Catalog,
  request: RunRequest,
  { settings, policy, policyFile, downloads }: Bench,
): Promise<{ plan: Plan; cases: Case[] }> {
  const {
    targets,
    repeat_count: repeat,
    selector,
    suite,
    models,
    harnesses,
    ablation,
    subset,
    attacks,
    defenses,
  } = request;
  checkOffered('suites', suite === undefined ? [] : [suite], settings);
  checkOffered('models', models ?? [], settings);
  const { rig, usual } = targets
    ? await rigFor(catalog, request)
    : { rig: undefined, usual: modelSettingsIn(settings) };
  const tags = selector?.tags.length ? selector.tags : undefined;
  const given = Object.entries({
    models,
    harnesses,
    ablation,
    subset,
    repeat,
    tags,
    attacks,
    defenses,
  }).filter(([, value]) => value);
  const plan = await makePlan(
    overrideSettings(usual, { ...Object.fromEntries(given), suites: [suite ?? CATALOG] }),
    { policy, foundConfig: policyFile },
    rig,
  );
  return { plan, cases: selectCases(await casesFor(catalog, request, downloads), plan, () => undefined) };
}
