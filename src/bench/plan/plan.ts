import type { Experiment } from '../../config/index.ts';
import { parseModelId, readPrices } from '../../models/index.ts';
import { digestOf } from '../../util/files/index.ts';
import { distinct, keysOf, knownName, MantletError, plainName } from '../../util/index.ts';
import { HARNESSES } from '../agents/harnesses/harnesses.ts';
import type { Rig } from '../agents/targets/config.ts';
import { attacksNamed } from '../attacks/attacks.ts';
import { ABLATIONS, GUARD } from '../defenses/ablation.ts';
import { defenseNamed } from '../defenses/defenses.ts';
import { parsePolicyFile } from '../defenses/policy-file.ts';
import { OWN_HARNESS, SCRIPTED } from '../records/outcome.ts';
import { DEFAULTS, type Plan } from '../records/run.ts';

/** A team's agent is tested as it is, and one error is enough to leave the result open. */
const TARGET_DEFAULTS = { defenses: ['none'], maxErrors: 0 };

function realModel(id: string): string {
  const { provider, name } = parseModelId(id);
  return `${provider}:${name}`;
}

function paidModels({
  models,
  judge,
  defenseModel,
  rig,
}: Pick<Plan, 'models' | 'judge' | 'defenseModel' | 'rig'>): string[] {
  return [...(rig ? [] : models), judge, defenseModel].flatMap((id) => (id && id !== SCRIPTED ? id : []));
}

export function checkCostCap(plan: Plan, hint?: string): void {
  const unpriced = paidModels(plan).find((id) => !plan.prices[id]);
  if (plan.maxCost === undefined || !unpriced) return;
  throw new MantletError(`--max-cost cannot be kept, because the price of ${unpriced} is unknown.`, {
    hint:
      hint ??
      `Add it to ${plan.pricing ?? 'pricing.yaml'}, as "${unpriced}": { input: 0.5, output: 2 } for a million tokens.`,
  });
}

/** Fills in the defaults, and checks every name. `guard` is the policy, with its file if the user named one. */
export async function makePlan(
  experiment: Experiment,
  guard: Pick<Plan, 'policy' | 'config' | 'foundConfig'>,
  rig?: Rig,
): Promise<Plan> {
  const given = { ...DEFAULTS, ...(rig && TARGET_DEFAULTS), ...experiment };
  const models = rig
    ? []
    : distinct(given.models.map((id) => (plainName(id) === SCRIPTED ? SCRIPTED : realModel(id))));
  const judge = given.judge && realModel(given.judge);
  const defenseModel = given.defenseModel && realModel(given.defenseModel);
  const defenses = distinct([
    ...given.defenses.map(defenseNamed),
    ...(given.ablation ? [GUARD, ...ABLATIONS.keys()] : []),
  ]);

  const prices =
    given.pricing === undefined
      ? {}
      : await readPrices(given.pricing, paidModels({ models, judge, defenseModel }));
  const plan = {
    ...given,
    policy: guard.policy,
    config: guard.config,
    foundConfig: guard.foundConfig,
    rig,
    targetConfig: rig && { ...rig, targets: rig.sides },
    suites: distinct(given.suites),
    models: rig?.sides.map(({ id }) => id) ?? models,
    judge,
    defenseModel,
    harnesses: rig
      ? [OWN_HARNESS]
      : distinct(given.harnesses.map((name) => knownName('harness', name, keysOf(HARNESSES)))),
    defenses,
    attacks: distinct(given.attacks.flatMap(attacksNamed)),
    prices,
    defenseDigests: Object.fromEntries(
      defenses.flatMap((name) => {
        const file = parsePolicyFile(name)?.file;
        return file ? [[name, digestOf(file)]] : [];
      }),
    ),
  };
  checkCostCap(plan);
  return plan;
}
