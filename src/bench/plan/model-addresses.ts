import type { Experiment } from '../../config/index.ts';
import { checkOneProvider, modelAddress, providerOf } from '../../models/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { distinct, MantletError, normalizeName } from '../../util/index.ts';
import { SCRIPTED } from '../records/outcome.ts';
import type { Plan } from '../records/run.ts';

// Works out which of a run's models use the addresses in its settings. An address serves only one provider.

type Settings = Experiment & Pick<Plan, 'targetConfig'>;

export const ADDRESS_SETTINGS = ['baseUrl', 'judgeBaseUrl'] as const;
type AddressSetting = (typeof ADDRESS_SETTINGS)[number];
const FLAGS = { baseUrl: '--base-url', judgeBaseUrl: '--judge-base-url' };

function agentModels({ targetConfig, target, models = [] }: Settings): string[] {
  return targetConfig || target ? [] : models.filter((id) => normalizeName(id) !== SCRIPTED);
}

/** The models that help to measure or defend the agent. */
const helperModels = ({ judge, defenseModel }: Settings): string[] =>
  [judge ?? [], defenseModel ?? []].flat();

/** The setting that names the server of a judge or a defense model. With none, it is the provider's own. */
function settingOfHelper(settings: Settings, id: string): AddressSetting | undefined {
  if (settings.judgeBaseUrl) return 'judgeBaseUrl';
  const agents = agentModels(settings);
  const sharesServer = agents.length === 0 || agents.some((agent) => providerOf(agent) === providerOf(id));
  return sharesServer ? 'baseUrl' : undefined;
}

export function baseUrlOfHelper(plan: Plan, id: string): string | undefined {
  const setting = settingOfHelper(plan, id);
  return setting && plan[setting];
}

/** The models that are asked at the address which `setting` gives. */
export function modelsAt(setting: AddressSetting, settings: Settings): string[] {
  if (!settings[setting]) return [];
  const helpers = helperModels(settings).filter((id) => settingOfHelper(settings, id) === setting);
  return distinct([...(setting === 'baseUrl' ? agentModels(settings) : []), ...helpers]);
}

export function checkAddressSettings(plan: Plan, environment: Environment): void {
  for (const setting of ADDRESS_SETTINGS)
    checkOneProvider(modelsAt(setting, plan), FLAGS[setting], environment);
}

/** Merges `later` over `earlier`. An address that was set for one provider's models is not passed on to another's. */
export function overrideSettings(earlier: Experiment, later: Experiment): Experiment {
  const merged = { ...earlier, ...later };
  for (const setting of ADDRESS_SETTINGS.filter((name) => !later[name])) {
    const providersIn = (settings: Experiment) => new Set(modelsAt(setting, settings).map(providerOf));
    const [before, after] = [providersIn(earlier), providersIn(merged)];
    if (before.size === 0 || after.size === 0) continue;
    if (![...after].some((provider) => before.has(provider))) delete merged[setting];
    else if (before.size > after.size) {
      throw new MantletError(`${setting} is one address for ${modelsAt(setting, earlier).join(' and ')}.`, {
        hint: `Remove it, and give each provider its own address: ${[...before].map(({ urlVariable }) => urlVariable).join(', ')}.`,
      });
    }
  }
  return merged;
}

/** The addresses at which this machine would reach the plan's models. */
export function modelAddresses(plan: Plan, environment: Environment): (string | undefined)[] {
  return [
    ...agentModels(plan).map((id) => modelAddress(id, { baseUrl: plan.baseUrl, environment })),
    ...helperModels(plan).map((id) => modelAddress(id, { baseUrl: baseUrlOfHelper(plan, id), environment })),
  ];
}
