import { LIMIT_RULES } from './limit-rules.ts';
import type { Rule, RuleId } from './rule.ts';
import { VERIFY_RULES } from './verify-rules.ts';

/** Every rule that can hold a call. A call runs if no rule objects to any of its operations. */
export const RULES: readonly Rule[] = [...LIMIT_RULES, ...VERIFY_RULES];

export function isLiftedBy(id: RuleId, way: Rule['liftedBy'][number]): boolean {
  return RULES.some((rule) => rule.id === id && rule.liftedBy.includes(way));
}
