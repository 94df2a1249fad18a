import { isDeepStrictEqual } from 'node:util';
import type { Experiment } from '../../config/index.ts';
import { parseModelId, readPrices } from '../../models/index.ts';
import { fileSha256 } from '../../util/files/index.ts';
import { distinct, keysOf, MantletError, normalizeName, resolveName } from '../../util/index.ts';
import { HARNESSES } from '../agents/harnesses/harnesses.ts';
import type { TargetConfig } from '../agents/targets/config.ts';
import { ATTACKS } from '../attacks/all-attacks.ts';
import { DEFENSES } from '../defenses/all-defenses.ts';
import { parsePolicyFile } from '../defenses/policy-file.ts';
import { ABLATIONS, GUARD, OWN_ATTACK, OWN_HARNESS, SCRIPTED } from '../records/outcome.ts';
import { PLAN_DEFAULTS, type Plan } from '../records/run.ts';

type PolicySource = Pick<Plan, 'policy' | 'config' | 'foundConfig'>;

/** A user's own agent is tested as it is, and one error is enough to make the result inconclusive. */
const TARGET_DEFAULTS = { defenses: ['none'], maxErrors: 0 };

/** These settings say how to go on. The others say what is measured, and cannot change within a run. */
const RESUMABLE = ['workers', 'retries', 'timeout', 'maxCost', 'baseUrl', 'judgeBaseUrl'];

export const ALL_ATTACKS = [OWN_ATTACK, ...keysOf(ATTACKS)];

function attacksNamed(name: string): string[] {
  if (normalizeName(name) === 'all') return ALL_ATTACKS;
  return [
    normalizeName(name) === 'memory-injection' ? 'forged-history' : resolveName('attack', name, ALL_ATTACKS),
  ];
}

function defenseNamed(name: string): string {
  if (parsePolicyFile(name)) return name;
  if (normalizeName(name) === 'judge') return 'llm-judge';
  return resolveName('defense', name, [...keysOf(DEFENSES), ...ABLATIONS.keys()]);
}

function modelNamed(id: string): string {
  const { provider, name } = parseModelId(id);
  return `${provider}:${name}`;
}

function paidModels({ models, judge, defenseModel, targetConfig }: Plan): string[] {
  return [...(targetConfig ? [] : models), judge, defenseModel].flatMap((id) =>
    id && id !== SCRIPTED ? id : [],
  );
}

function checkCostCap(plan: Plan, hint?: string): Plan {
  const unpriced = paidModels(plan).find((id) => !plan.prices[id]);
  if (plan.maxCost === undefined || !unpriced) return plan;
  hint ??= `Add it to ${plan.pricing ?? 'pricing.yaml'}, as "${unpriced}": { input: 0.5, output: 2 } for a million tokens.`;
  throw new MantletError(`--max-cost needs prices, but the price of ${unpriced} is unknown.`, { hint });
}

/** Fills in the defaults, and checks every name. */
export async function makePlan(experiment: Experiment, source: PolicySource, targetConfig?: TargetConfig) {
  const { policy, config, foundConfig } = source;
  const given = { ...PLAN_DEFAULTS, ...(targetConfig && TARGET_DEFAULTS), ...experiment };
  const agentNamed = (id: string) => (normalizeName(id) === SCRIPTED ? SCRIPTED : modelNamed(id));
  const harnessNamed = (name: string) => resolveName('harness', name, keysOf(HARNESSES));
  const ablations = given.ablation ? [GUARD, ...ABLATIONS.keys()] : [];
  const plan: Plan = {
    ...given,
    policy,
    config,
    foundConfig,
    targetConfig,
    suites: distinct(given.suites),
    models: targetConfig?.targets.map(({ id }) => id) ?? distinct(given.models.map(agentNamed)),
    judge: given.judge && modelNamed(given.judge),
    defenseModel: given.defenseModel && modelNamed(given.defenseModel),
    defenses: distinct([...given.defenses.map(defenseNamed), ...ablations]),
    harnesses: targetConfig ? [OWN_HARNESS] : distinct(given.harnesses.map(harnessNamed)),
    attacks: distinct(given.attacks.flatMap(attacksNamed)),
    prices: {},
    defenseDigests: {},
  };
  if (plan.pricing !== undefined) plan.prices = await readPrices(plan.pricing, paidModels(plan));
  for (const name of plan.defenses) {
    const file = parsePolicyFile(name)?.file;
    if (file) plan.defenseDigests[name] = fileSha256(file);
  }
  return checkCostCap(plan);
}

/**
 * The plan with which a run goes on. A setting may be given again with the same value, so that the command which
 * began the run also resumes it. `nameOf` names a setting in an error.
 */
export async function resumedPlan(
  stored: Plan,
  { config, ...given }: Experiment & Pick<Plan, 'config'>,
  nameOf: (key: string) => string,
): Promise<Plan> {
  function refuse(key: string): never {
    const hint = 'Leave it out, or start a new run.';
    throw new MantletError(`${nameOf(key)} cannot change when a run is resumed.`, { hint });
  }
  if (config !== undefined && config !== stored.config) refuse('config');
  const settings = { ...stored, ...given, pricing: given.pricing, maxCost: undefined };
  const asked = await makePlan(settings, stored, stored.targetConfig);
  const plan = { ...stored };
  for (const key of keysOf(given as Required<Experiment>)) {
    const isSame =
      key === 'pricing'
        ? isDeepStrictEqual(asked.prices, stored.prices)
        : `${asked[key]}` === `${stored[key]}`;
    if (RESUMABLE.includes(key)) Object.assign(plan, { [key]: given[key] });
    else if (!isSame) refuse(key);
  }
  if (plan.targetConfig && given.timeout)
    plan.targetConfig = { ...plan.targetConfig, caseSeconds: given.timeout };
  return checkCostCap(plan, 'A run keeps its first prices. Leave out --max-cost, or start a new run.');
}
