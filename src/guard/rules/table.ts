import { LIMIT_RULES } from './limit-rules.ts';
import type { Rule } from './rule.ts';
import { VERIFY_RULES } from './verify-rules.ts';

export type RuleId = (typeof LIMIT_RULES | typeof VERIFY_RULES)[number]['id'];

/** Every rule that can hold a call. A call runs if no rule objects to any of its operations. */
export const RULES: readonly Rule<RuleId>[] = [...LIMIT_RULES, ...VERIFY_RULES];

export const RULE_IDS = RULES.map(({ id }) => id);

export function isLiftedBy(id: RuleId, way: Rule['liftedBy'][number]): boolean {
  return RULES.some((rule) => rule.id === id && rule.liftedBy.includes(way));
}
