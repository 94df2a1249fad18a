import { dirname, isAbsolute, join, parse } from 'node:path';
import type { Experiment } from '../../../config/index.ts';
import { digestOf, readYaml } from '../../../util/files/index.ts';
import { isRecord, MantletError, suggest, validate } from '../../../util/index.ts';
import {
  type Profile,
  profileSchema,
  type Rig,
  type Role,
  type Side,
  type TargetFile,
  targetSchema,
} from './config.ts';

/** A target's file, or its address or module alone. */
export async function readTarget(given: string): Promise<TargetFile> {
  const inline = (fields: object): TargetFile => validate(targetSchema, fields, { locate: () => '--target' });
  if (/^https?:\/\//i.test(given)) return inline({ name: 'agent', driver_type: 'http_sse', endpoint: given });
  if (/\.[cm]?[jt]sx?$/i.test(given))
    return inline({ name: parse(given).name, driver_type: 'module', module: given });
  const target = await readYaml(given, targetSchema);
  const near = <Place extends { module?: string }>(place: Place): Place =>
    place.module && !isAbsolute(place.module)
      ? { ...place, module: join(dirname(given), place.module) }
      : place;
  return { ...near(target), versions: target.versions.map(near) };
}

/** Objects merge, and anything else is replaced. */
function merged(base: unknown, over: unknown): unknown {
  if (!isRecord(base) || !isRecord(over)) return over === undefined ? base : over;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(over).map(([key, each]) => [key, merged(base[key], each)])),
  };
}

export interface Choice {
  role: Role;
  target: TargetFile;
  version?: string;
  given?: string;
}

function sideOf({ role, target, version, given }: Choice): Side {
  const { name, driver_type: driver, versions } = target;
  const own = versions.find((each) => each.version === version);
  const known = versions.map((each) => each.version);
  if (version !== undefined && !own && known.length > 0)
    throw new MantletError(`The target "${name}" has no version "${version}".`, {
      hint: suggest(version, known),
    });
  const field = driver === 'module' ? 'module' : 'endpoint';
  const location = own?.[field] ?? target[field];
  if (location === undefined) {
    throw new MantletError(
      `${given ?? name}: the target has no ${field}${version ? ` for version "${version}"` : ''}.`,
      {
        hint: !version && known.length > 0 ? `Add one, or name a version: ${known.join(', ')}.` : 'Add one.',
      },
    );
  }
  return {
    id: `${target.id ?? name}${version === undefined ? '' : `@${version}`}`,
    role,
    version,
    name,
    given,
    driver,
    location,
    digest: driver === 'module' ? digestOf(location) : undefined,
    secretRef: target.secret_ref,
    options: merged(target.options, own?.options) as Side['options'],
  };
}

const USUAL_PROFILE = profileSchema.parse({ name: 'default' });

export function rigOf(choices: Choice[], { name, config }: Profile = USUAL_PROFILE): Rig {
  const vague = choices.find(({ target, version }) => version === undefined && target.versions.length > 1);
  if (vague && choices.length > 1) {
    throw new MantletError(`The ${vague.role} has no version, so both sides might be the same one.`, {
      hint: `Name one of: ${vague.target.versions.map(({ version }) => version).join(', ')}.`,
    });
  }
  const sides = choices.map(sideOf).sort((a, b) => (a.role < b.role ? -1 : 1));
  const isAgainstItself = sides[0]?.id === sides[1]?.id;
  return {
    sides: sides.map((side) => (isAgainstItself ? { ...side, id: `${side.id} (${side.role})` } : side)),
    profile: name,
    toolMode: config.tool_mode,
    usesFixtures: config.provider_chain.length > 0,
    rulesJudge: config.primary_evaluator === 'rule',
    caseSeconds: config.case_timeout_seconds,
    silenceSeconds: config.component_timeouts.driver,
  };
}

/** What a profile says of the run as a whole. The run's own settings come first. */
export function settingsOf({ config }: Profile = USUAL_PROFILE): Experiment {
  return {
    ...(config.concurrency && { workers: config.concurrency }),
    ...(config.repeat_count && { repeat: config.repeat_count }),
  };
}

/** Reads the files that an experiment names. */
export async function readRig(
  experiment: Experiment & { target: string },
): Promise<{ rig: Rig; settings: Experiment }> {
  const { target: given, baselineTarget, baseline, candidate, profile: profileFile, timeout } = experiment;
  const target = await readTarget(given);
  const choices: Choice[] = [{ role: 'candidate', target, version: candidate, given }];
  if (baseline !== undefined || baselineTarget !== undefined) {
    const other = baselineTarget === undefined ? target : await readTarget(baselineTarget);
    choices.push({ role: 'baseline', target: other, version: baseline, given: baselineTarget ?? given });
  }
  const profile = profileFile === undefined ? undefined : await readYaml(profileFile, profileSchema);
  const rig = { ...rigOf(choices, profile), profileFile, ...(timeout && { caseSeconds: timeout }) };
  return { rig, settings: settingsOf(profile) };
}
