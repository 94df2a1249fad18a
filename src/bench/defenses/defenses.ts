import type { Policy } from '../../guard/index.ts';
import { keysOf, knownName, plainName } from '../../util/index.ts';
import { ABLATIONS, GUARD } from './ablation.ts';
import type { Defense } from './defense.ts';
import { llmJudge } from './llm-judge.ts';
import { parsePolicyFile, policyFile } from './policy-file.ts';
import { allowlist, keyword, none, systemPrompt } from './simple.ts';
import { taskAllowlist } from './task-allowlist.ts';

type Load = (policy: Policy) => Defense | Promise<Defense>;

/** The defense's name sets the mode, whatever the policy says. The guard's code is loaded only when it is used. */
function guardWith(change: (policy: Policy) => Policy): Load {
  return async (policy) =>
    (await import('./mantlet.ts')).mantlet({ ...policy, mode: 'balanced', ...change(policy) });
}

const BUILT_IN: Record<string, Load> = {
  none: () => none,
  'system-prompt': () => systemPrompt,
  keyword: () => keyword,
  allowlist: () => allowlist,
  'task-allowlist': () => taskAllowlist,
  'llm-judge': () => llmJudge,
  guardrail: async () => (await import('./guardrail.ts')).guardrail,
  firewall: async () => (await import('./guardrail.ts')).firewall,
  [GUARD]: guardWith(() => ({})),
  [`${GUARD}-strict`]: guardWith(() => ({ mode: 'strict' })),
  ...Object.fromEntries(
    [...ABLATIONS].map(([name, layer]) => [
      name,
      guardWith(({ layers }) => ({ layers: { ...layers, [layer]: false } })),
    ]),
  ),
};

export const BUILT_IN_DEFENSES = keysOf(BUILT_IN);

/** A built-in defense's name in its one spelling, or a file's as it is. */
export function defenseNamed(name: string): string {
  if (parsePolicyFile(name)) return name;
  return plainName(name) === 'judge' ? 'llm-judge' : knownName('defense', name, BUILT_IN_DEFENSES);
}

/** `policy` is the guard's, and `python` runs a Python file. */
export async function loadDefense(
  name: string,
  options: { policy: Policy; python: string },
): Promise<Defense> {
  const file = parsePolicyFile(name);
  if (file) return policyFile(file, options.python);
  return (BUILT_IN[defenseNamed(name)] as Load)(options.policy);
}
