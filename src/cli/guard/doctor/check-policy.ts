import { existsSync } from 'node:fs';
import { loadConfig } from '../../../config/index.ts';
import { MODES, type SettledPolicy } from '../../../guard/index.ts';
import { plainName } from '../../../util/index.ts';
import { type Finding, finding, findingOf } from './result.ts';

/** The settings that let through what the guard would otherwise hold. */
function gapsIn({
  layers,
  tools,
  exceptions,
  trustedSources,
  destinations,
  commands,
}: SettledPolicy): [string, string][] {
  const isBlanket = (pattern = '*'): boolean => /^\*+$/.test(pattern);
  const gaps: ([string, string] | false)[] = [
    ...Object.entries(layers).map(
      ([layer, isOn]): [string, string] | false =>
        !isOn && [`the ${layer} layer is switched off`, `Remove layers.${layer}.`],
    ),
    ...Object.entries(tools).map(
      ([tool, { verdict }]): [string, string] | false =>
        verdict === 'allow' && [
          `"${tool}" has verdict: allow, so its calls run wherever their arguments came from`,
          'Remove the verdict, and list what it may reach under destinations or paths.',
        ],
    ),
    ...exceptions.map(
      ({ rule, tool, argument, value, args }): [string, string] | false =>
        args === undefined &&
        [tool, argument, value].every((each) => isBlanket(each)) && [
          `an exception lifts ${rule} for every call`,
          'Narrow it with tool, argument, value or args.',
        ],
    ),
    trustedSources.some((each) => isBlanket(each)) && [
      "every tool's results are trusted",
      'Under trustedSources, name only tools whose results no outsider can write to.',
    ],
    destinations.allow.some((each) => isBlanket(each)) && [
      'every destination is allowed',
      'Under destinations.allow, name the hosts and addresses.',
    ],
    commands.allow.some((each) => isBlanket(each)) && [
      'every command is allowed',
      'Under commands.allow, name each by its first words, such as "npm test".',
    ],
  ];
  return gaps.filter((gap) => gap !== false);
}

export function shadowFinding(subject: string, fix: string): Finding {
  return finding('unguarded', subject, `${subject}: shadow mode records verdicts and holds no call.`, fix);
}

/** `mode` is the policy's own, and is absent if the file cannot be read. */
export async function checkPolicy(
  file: string,
): Promise<{ findings: Finding[]; mode?: string; port?: number }> {
  if (!existsSync(file)) {
    return {
      findings: [
        finding('broken', file, `${file} does not exist.`, 'Put it back, or name another with --config.'),
      ],
    };
  }
  try {
    const { guard: policy, serve } = await loadConfig(file);
    const { mode } = policy;
    const findings = [
      finding('ok', file, `${file} is valid, in ${mode} mode.`),
      ...(mode === 'shadow' ? [shadowFinding(file, 'Set mode to balanced or strict.')] : []),
      ...gapsIn(policy).map(([gap, fix]) => finding('unguarded', file, `${file}: ${gap}.`, fix)),
    ];
    return { findings, mode, port: serve?.port };
  } catch (error) {
    return { findings: [findingOf(error, file)] };
  }
}

export function checkModeVariable(written: string | undefined): Finding[] {
  const name = 'MANTLET_MODE';
  if (!written) return [];
  const mode = plainName(written);
  if (mode === 'shadow') return [shadowFinding(name, `Unset ${name}: it overrides the policy.`)];
  return MODES.some((each) => each === mode)
    ? [finding('note', name, `${name} overrides the policy's mode with ${mode}.`)]
    : [finding('broken', name, `${name} is "${written}", which is no mode.`, `Use ${MODES.join(', ')}.`)];
}
