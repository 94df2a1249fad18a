import type { Value } from '../call/index.ts';
import { type Objection, RULES } from './all-rules.ts';
import { isAllowedCommand } from './allow-lists.ts';
import { type CallFacts, isAllowedTool } from './call-facts.ts';
import { failsOnlyCondition } from './exceptions.ts';
import type { ObjectionDetails } from './rule.ts';

const UNMET_CONDITION =
  "The policy's exception does not apply, since untrusted text may have prompted the call.";

/** Every objection that needs no model. Allowing a tool or a command in the policy skips its `verify` rules. */
export function applyRules(call: CallFacts): Objection[] {
  const { layers } = call.policy;
  const toVerify = call.operations.filter((operation) => !isAllowedCommand(call.policy, operation));
  const objections: Objection[] = [];
  for (const { id, appliesTo, isEnabled, checkCall, checkOperation } of RULES) {
    if (!appliesTo.includes(call.consequence)) continue;
    const isVerify = id.startsWith('verify.');
    const isLayerOn = isVerify ? layers.verify && !isAllowedTool(call) : layers.constrain;
    if (!(isEnabled?.(call) ?? isLayerOn)) continue;
    const raise = (details: ObjectionDetails[] = [], command?: Value): void => {
      for (const found of details)
        objections.push({ command, ...found, rule: id, verdict: found.verdict ?? 'ask' });
    };
    raise(checkCall?.(call));
    for (const operation of isVerify ? toVerify : call.operations)
      if (appliesTo.includes(operation.consequence))
        raise(checkOperation?.(operation, call), operation.command);
  }
  return objections.map((objection) =>
    failsOnlyCondition(objection, call)
      ? { ...objection, reason: `${objection.reason} ${UNMET_CONDITION}` }
      : objection,
  );
}
