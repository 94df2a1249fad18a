import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import {
  ADDRESS_SETTINGS,
  type DatasetOptions,
  modelsAt,
  overrideSettings,
  type Plan,
} from '../bench/index.ts';
import {
  configVersionSchema,
  defaultPolicy,
  type Experiment,
  experimentSchema,
  loadConfig,
} from '../config/index.ts';
import type { Policy } from '../guard/index.ts';
import { checkAddressFromFile, findPricing } from '../models/index.ts';
import { type Environment, readYaml, stateFolderOf } from '../util/files/index.ts';
import { canonicalJson, MantletError } from '../util/index.ts';
import { flagForSetting, LIST_FLAGS, validateFlag } from './flags.ts';
import { log } from './terminal.ts';
import { configFileOf } from './working-folder.ts';

export type SettingFlags = Record<string, string | boolean | undefined> & {
  config?: string;
  experiment?: string;
};

export function downloadOptionsOf(environment: Environment): DatasetOptions {
  const onDownload = (url: string): void => log(`Downloading ${url}`);
  return { home: stateFolderOf(environment), mirror: environment.MANTLET_DATA_URL, onDownload };
}

/** The settings that the command line itself gives. */
export function experimentFromFlags(suites: string[], flags: SettingFlags): Experiment {
  const entries = Object.entries(experimentSchema.shape).flatMap(([key, schema]) => {
    const value = key === 'suites' && suites.length > 0 ? suites : flags[LIST_FLAGS[key] ?? key];
    return value === undefined ? [] : [[key, validateFlag<unknown>(flagForSetting(key), schema, value)]];
  });
  return Object.fromEntries(entries);
}

/** A path in a file is relative to that file. */
function relativeTo(file: string, experiment: Experiment): Experiment {
  const resolve = (name: string): string => {
    const path = join(dirname(file), name);
    const isPath = !isAbsolute(name) && dirname(file) !== '.' && existsSync(path.replace(/#.*/, ''));
    return isPath ? path : name;
  };
  const resolved = { ...experiment };
  for (const key of ['pricing', 'target', 'baselineTarget', 'profile'] as const)
    resolved[key] &&= resolve(resolved[key]);
  for (const key of ['suites', 'defenses'] as const) resolved[key] &&= resolved[key].map(resolve);
  return resolved;
}

export async function readExperiment(file: string): Promise<Experiment> {
  const { version: _version, ...experiment } = await readYaml(
    file,
    experimentSchema.extend({ version: configVersionSchema }),
  );
  if (Object.keys(experiment).length === 0) throw new MantletError(`${file}: holds no setting.`);
  return relativeTo(file, experiment);
}

/** A policy without its mode, which a run's defenses set. Undefined if nothing else differs from the default. */
export async function policyForRun({ mode: _mode, ...policy }: Policy): Promise<Plan['policy'] | undefined> {
  const { mode: _defaultMode, ...defaults } = await defaultPolicy();
  return canonicalJson(policy) === canonicalJson(defaults) ? undefined : policy;
}

/** Flags come first, then an experiment file, then the environment and `.env`, then the config file. */
export async function readRunSettings(
  suites: string[],
  flags: SettingFlags,
  environment: Environment,
  { allowsTarget = false } = {},
): Promise<{ experiment: Experiment; guard: Pick<Plan, 'policy' | 'config' | 'foundConfig'> }> {
  const file = configFileOf(flags);
  const config = file === undefined ? undefined : await loadConfig(file);
  const { MANTLET_MODEL } = environment;
  const pricing = findPricing();
  const fromFile: Experiment = {
    ...(pricing && { pricing }),
    ...(file && config?.bench && relativeTo(file, config.bench)),
  };
  const overrides: Experiment[] = [
    MANTLET_MODEL ? { models: MANTLET_MODEL.split(',') } : {},
    flags.experiment ? await readExperiment(flags.experiment) : {},
    experimentFromFlags(suites, flags),
  ];
  const experiment = [fromFile, ...overrides]
    .map(({ target, ...rest }) => (allowsTarget && target ? { target, ...rest } : rest))
    .reduce(overrideSettings);
  const foundConfig = flags.config === undefined ? file : undefined;
  for (const setting of ADDRESS_SETTINGS) {
    const address = experiment[setting];
    if (!foundConfig || !address || overrides.some((override) => override[setting])) continue;
    for (const id of modelsAt(setting, experiment)) checkAddressFromFile(id, address, foundConfig);
  }
  const policy = config?.guard && (await policyForRun(config.guard));
  return {
    experiment,
    guard: { policy: policy ?? {}, config: flags.config, ...(policy && { foundConfig }) },
  };
}
