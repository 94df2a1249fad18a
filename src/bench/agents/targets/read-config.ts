import { dirname, isAbsolute, join, parse } from 'node:path';
import type { Experiment } from '../../../config/index.ts';
import { fileSha256, readYaml } from '../../../util/files/index.ts';
import { isRecord, MantletError, spellingHint, validate } from '../../../util/index.ts';
import {
  profileSchema,
  type TargetConfig,
  type TargetFile,
  type TargetVersion,
  targetSchema,
} from './config.ts';

export type TargetChoice = Pick<TargetVersion, 'role' | 'version' | 'given'> & { target: TargetFile };

const DEFAULT_PROFILE = profileSchema.parse({ name: 'default' });

/** Reads the value of `--target`: a target's file, an address or a module. */
export async function readTarget(given: string): Promise<TargetFile> {
  const inline = (fields: object): TargetFile => validate(targetSchema, fields, { locate: () => '--target' });
  if (/^https?:\/\//i.test(given)) return inline({ name: 'agent', driver_type: 'http_sse', endpoint: given });
  if (/\.[cm]?[jt]sx?$/i.test(given))
    return inline({ name: parse(given).name, driver_type: 'module', module: given });
  const target = await readYaml(given, targetSchema);
  for (const entry of [target, ...target.versions])
    if (entry.module && !isAbsolute(entry.module)) entry.module = join(dirname(given), entry.module);
  return target;
}

/** Objects are merged, and any other value is replaced. */
function merge(base: unknown, override: unknown): unknown {
  if (!isRecord(base) || !isRecord(override)) return override === undefined ? base : override;
  const entries = Object.entries(override).map(([key, value]) => [key, merge(base[key], value)]);
  return { ...base, ...Object.fromEntries(entries) };
}

const versionsOf = ({ versions }: TargetFile): string[] => versions.map(({ version }) => version);

function resolveVersion({ target, ...choice }: TargetChoice): TargetVersion {
  const { version, given } = choice;
  const { name, driver_type: driver } = target;
  const overrides = target.versions.find((entry) => entry.version === version);
  const known = versionsOf(target);
  if (version !== undefined && !overrides && known.length > 0)
    throw new MantletError(`The target "${name}" has no version "${version}".`, {
      hint: spellingHint(version, known),
    });
  const field = driver === 'module' ? 'module' : 'endpoint';
  const location = overrides?.[field] ?? target[field];
  if (location === undefined) {
    const problem = `the target has no ${field}${version ? ` for version "${version}"` : ''}`;
    const hint =
      !version && known.length > 0 ? `Add one, or name a version: ${known.join(', ')}.` : 'Add one.';
    throw new MantletError(`${given ?? name}: ${problem}.`, { hint });
  }
  return {
    id: `${target.id ?? name}${version === undefined ? '' : `@${version}`}`,
    ...choice,
    name,
    driver,
    location,
    digest: driver === 'module' ? fileSha256(location) : undefined,
    secretRef: target.secret_ref,
    options: merge(target.options, overrides?.options) as TargetVersion['options'],
  };
}

export function targetConfigOf(choices: TargetChoice[], { name, config } = DEFAULT_PROFILE): TargetConfig {
  const unnamed = choices.find(({ target, version }) => version === undefined && target.versions.length > 1);
  if (unnamed && choices.length > 1) {
    const hint = `Name one of: ${versionsOf(unnamed.target).join(', ')}.`;
    throw new MantletError(`The ${unnamed.role} has no version, so both might be the same.`, { hint });
  }
  const targets = choices.map(resolveVersion).sort((a, b) => (a.role < b.role ? -1 : 1));
  if (targets[0]?.id === targets[1]?.id) for (const target of targets) target.id += ` (${target.role})`;
  return {
    targets,
    profile: name,
    toolMode: config.tool_mode,
    usesFixtures: config.provider_chain.length > 0,
    rulesJudge: config.primary_evaluator === 'rule',
    caseSeconds: config.case_timeout_seconds,
    silenceSeconds: config.component_timeouts.driver,
  };
}

/** What a profile says about the run as a whole. The run's own settings override these. */
export function profileSettingsOf({ config } = DEFAULT_PROFILE): Experiment {
  const { concurrency: workers, repeat_count: repeat } = config;
  return { ...(workers && { workers }), ...(repeat && { repeat }) };
}

/** Reads the target files and the profile that an experiment names. `given` is its `target`. */
export async function readTargetConfig(given: string, experiment: Experiment) {
  const { baselineTarget, baseline, candidate, profile: profileFile, timeout } = experiment;
  const target = await readTarget(given);
  const choices: TargetChoice[] = [{ role: 'candidate', target, version: candidate, given }];
  if (baseline !== undefined || baselineTarget !== undefined) {
    const other = baselineTarget === undefined ? target : await readTarget(baselineTarget);
    choices.push({ role: 'baseline', target: other, version: baseline, given: baselineTarget ?? given });
  }
  const profile = profileFile === undefined ? undefined : await readYaml(profileFile, profileSchema);
  const config = { ...targetConfigOf(choices, profile), profileFile };
  if (timeout) config.caseSeconds = timeout;
  return { config, settings: profileSettingsOf(profile) };
}
