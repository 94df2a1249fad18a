import { existsSync } from 'node:fs';
import { loadConfig } from '../../../config/index.ts';
import { MODES, type ResolvedPolicy } from '../../../guard/index.ts';
import { normalizeName } from '../../../util/index.ts';
import { about, brokenBy, type Diagnosis, inShadowMode, type PolicyCheck } from './result.ts';

const matchesAll = (pattern = '*'): boolean => /^\*+$/.test(pattern);

/** Yields each setting that lets through what the guard would otherwise hold. */
function* gapsIn(file: string, policy: ResolvedPolicy): Generator<Diagnosis> {
  const gap = (problem: string, fix: string) => about(file).unguarded(`${file}: ${problem}.`, fix);
  if (policy.mode === 'shadow') yield inShadowMode(file, 'Set mode to balanced or strict.');
  for (const [layer, isOn] of Object.entries(policy.layers))
    if (!isOn) yield gap(`the ${layer} layer is switched off`, `Remove layers.${layer}.`);
  for (const [tool, { verdict }] of Object.entries(policy.tools)) {
    const problem = `"${tool}" has verdict: allow, so its calls run wherever their arguments came from`;
    if (verdict === 'allow')
      yield gap(problem, 'Remove the verdict, and list what it may reach under destinations or paths.');
  }
  for (const { rule, tool, argument, value, args } of policy.exceptions)
    if (args === undefined && [tool, argument, value].every(matchesAll))
      yield gap(`an exception lifts ${rule} for every call`, 'Narrow it with tool, argument, value or args.');
  if (policy.trustedSources.some(matchesAll))
    yield gap(
      "every tool's results are trusted",
      'Under trustedSources, name only tools whose results no outsider can write to.',
    );
  if (policy.destinations.allow.some(matchesAll))
    yield gap('every destination is allowed', 'Under destinations.allow, name the hosts and addresses.');
  if (policy.commands.allow.some(matchesAll))
    yield gap(
      'every command is allowed',
      'Under commands.allow, name each by its first words, such as "npm test".',
    );
}

export async function checkPolicy(file: string): Promise<PolicyCheck> {
  const { ok, broken } = about(file);
  if (!existsSync(file))
    return { results: [broken(`${file} does not exist.`, 'Put it back, or name another with --config.')] };
  try {
    const { guard: policy, serve } = await loadConfig(file);
    const results = [ok(`${file} is valid, in ${policy.mode} mode.`), ...gapsIn(file, policy)];
    return { results, mode: policy.mode, port: serve?.port };
  } catch (error) {
    return { results: [brokenBy(error, file)] };
  }
}

export function checkModeVariable(written: string | undefined): Diagnosis[] {
  if (!written) return [];
  const name = 'MANTLET_MODE';
  const mode = MODES.find((known) => known === normalizeName(written));
  if (!mode)
    return [about(name).broken(`${name} is "${written}", which is not a mode.`, `Use ${MODES.join(', ')}.`)];
  if (mode === 'shadow') return [inShadowMode(name, `Unset ${name}: it overrides the policy.`)];
  return [about(name).note(`${name} overrides the policy's mode with ${mode}.`)];
}
