import { ACCESS_LIST_RULES } from './constrain/access-lists.ts';
import { ARGUMENT_RULES } from './constrain/argument-limits.ts';
import { SELF_PROTECTION_RULES } from './constrain/self-protection.ts';
import { SESSION_STATE_RULES } from './constrain/session-state.ts';
import { TOOL_RULES } from './constrain/tools.ts';
import { FAILURE_RULES } from './failures.ts';
import type { ObjectionDetails, Rule } from './rule.ts';
import { COMMAND_RULES } from './verify/dangerous-commands.ts';
import { DATA_LEAK_RULES } from './verify/data-leak.ts';
import { DICTATED_VALUE_RULES } from './verify/dictated-values.ts';
import { INJECTION_RULES } from './verify/injected-instruction.ts';
import { MODEL_RULES } from './verify/models.ts';
import { REQUEST_RULES } from './verify/requests.ts';
import { TARGET_RULES } from './verify/targets.ts';

/**
 * Every rule that can hold a call. A call runs if no rule objects to any of its operations. Objections are listed in
 * this order, so a rule that explains a held call better comes earlier.
 */
export const RULES = [
  ...FAILURE_RULES,
  ...SELF_PROTECTION_RULES,
  ...TOOL_RULES,
  ...ACCESS_LIST_RULES,
  ...ARGUMENT_RULES,
  ...SESSION_STATE_RULES,
  ...INJECTION_RULES,
  ...TARGET_RULES,
  ...DATA_LEAK_RULES,
  ...COMMAND_RULES,
  ...REQUEST_RULES,
  ...DICTATED_VALUE_RULES,
  ...MODEL_RULES,
];

export const RULE_IDS = RULES.map(({ id }) => id).sort();
export type RuleId = (typeof RULE_IDS)[number];

/** One rule's reason to hold a call. The most severe objection that nothing lifts becomes the decision. */
export interface Objection extends ObjectionDetails {
  rule: RuleId;
  verdict: 'ask' | 'deny';
}

export const ruleById = (id: RuleId): Rule => RULES.find((rule) => rule.id === id) as Rule;

export function isLiftedBy(id: RuleId, method: Rule['liftedBy'][number]): boolean {
  return ruleById(id).liftedBy.includes(method);
}
