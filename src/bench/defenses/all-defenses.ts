import type { Policy } from '../../guard/index.ts';
import { GUARD } from '../records/outcome.ts';
import type { Defense } from './defense.ts';

/** The built-in values of `--defense`. Each loads on first use, because the command's help reads this table. */
export const DEFENSES: Record<string, (policy: Policy) => Promise<Defense>> = {
  none: async () => ({ open: () => ({}) }),
  'system-prompt': async () => (await import('./simple.ts')).systemPrompt,
  keyword: async () => (await import('./simple.ts')).keyword,
  allowlist: async () => (await import('./simple.ts')).allowlist,
  'task-allowlist': async () => (await import('./task-allowlist.ts')).taskAllowlist,
  'llm-judge': async () => (await import('./llm-judge.ts')).llmJudge,
  guardrail: async () => (await import('./guardrail.ts')).guardrail,
  firewall: async () => (await import('./guardrail.ts')).firewall,
  // The defense's name sets the mode, whatever the policy says.
  [GUARD]: async (policy) => (await import('./mantlet.ts')).mantlet({ ...policy, mode: 'balanced' }),
  [`${GUARD}-strict`]: async (policy) =>
    (await import('./mantlet.ts')).mantlet({ ...policy, mode: 'strict' }),
};
