import type { Value } from '../call/operation.ts';
import type { Facts } from '../provenance/facts.ts';
import type { CallFacts } from './call-facts.ts';
import {
  deniedCommands,
  isAllowedCommand,
  limitedDestinations,
  limitedPaths,
} from './limits/access-lists.ts';
import { argumentLimits } from './limits/argument-limits.ts';
import { selfProtection } from './limits/self-protection.ts';
import { ceiling, spentToken, unreadContent } from './limits/session-state.ts';
import { strictMode } from './limits/strict-mode.ts';
import { callLimit, changedTool, toolVerdict } from './limits/tools.ts';
import type { Concern, Objection } from './objection.ts';
import type { RuleId } from './rule.ts';
import { RULES } from './table.ts';
import { missingConsent, unrequestedActions, unseenTask } from './authority/requests.ts';
import { dangerousOperations, unreadableCommands } from './authority/dangerous-commands.ts';
import { dataLeaks } from './authority/data-leak.ts';
import { contestedTargets, dictatedValues } from './authority/dictated-values.ts';
import { injectedInstruction } from './authority/injected-instruction.ts';
import { unknownTargets, untrustedLinks, untrustedTargets } from './authority/targets.ts';

/** Rules that look at a call as a whole. */
const CALL_CHECKS: Partial<Record<RuleId, (call: CallFacts) => Concern[]>> = {
  'constrain.self-protection': selfProtection,
  'constrain.tool-changed': changedTool,
  'constrain.tool-policy': toolVerdict,
  'constrain.call-limit': callLimit,
  'constrain.argument-limit': argumentLimits,
  'constrain.token': spentToken,
  'constrain.strict': strictMode,
};

/** Rules that look at each operation. Those in neither list are raised by a model, a hook or a failure. */
const OPERATION_CHECKS: Partial<Record<RuleId, (operation: Facts, call: CallFacts) => Concern[]>> = {
  'constrain.command': deniedCommands,
  'constrain.destination': limitedDestinations,
  'constrain.path': limitedPaths,
  'constrain.ceiling': ceiling,
  'inform.unread-content': unreadContent,
  'verify.injected-instruction': injectedInstruction,
  'verify.untrusted-target': untrustedTargets,
  'verify.unknown-target': unknownTargets,
  'verify.data-leak': (operation, { tier, runtime }) =>
    dataLeaks(operation, {
      isOnWeb: tier === 'network',
      isStrict: runtime.settings.policy.mode === 'strict',
      confidentialSources: runtime.settings.policy.confidentialSources,
    }),
  'verify.dangerous-command': dangerousOperations,
  'verify.unreadable-command': unreadableCommands,
  'verify.no-consent': missingConsent,
  'verify.contested-target': contestedTargets,
  'verify.unrequested-action': unrequestedActions,
  'verify.unseen-task': (operation, { calls }) =>
    unseenTask(operation, calls.at(-1)?.definition.annotations?.openWorldHint === false),
  'verify.dictated-value': dictatedValues,
  'verify.untrusted-link': untrustedLinks,
};

/** The policy says to allow this tool, or every tool that it wraps. */
export function isAllowedTool({ calls: [outer, ...inner] }: CallFacts): boolean {
  return (
    outer?.policy.verdict === 'allow' ||
    (inner.length > 0 && inner.every(({ policy }) => policy.verdict === 'allow'))
  );
}

/** Switching a layer off leaves the mode's promise and self-protection. */
function isOn(id: RuleId, call: CallFacts): boolean {
  const { layers, mode } = call.runtime.settings.policy;
  if (id === 'constrain.strict') return mode === 'strict' && !isAllowedTool(call);
  if (id.startsWith('verify.')) return layers.verify && !isAllowedTool(call);
  return layers.constrain || id === 'constrain.self-protection' || id === 'inform.unread-content';
}

/** Every objection that needs no model, in the table's order. */
export function applyRules(call: CallFacts): Objection[] {
  const { policy } = call.runtime.settings;
  const verified = call.operations.filter((operation) => !isAllowedCommand(policy, operation));
  const objections: Objection[] = [];
  for (const { id, appliesTo } of RULES) {
    if (!appliesTo.includes(call.consequence) || !isOn(id, call)) continue;
    const raise = (concerns: Concern[] = [], command?: Value): void => {
      for (const concern of concerns)
        objections.push({ command, ...concern, rule: id, verdict: concern.verdict ?? 'ask' });
    };
    raise(CALL_CHECKS[id]?.(call));
    const check = OPERATION_CHECKS[id];
    for (const operation of id.startsWith('verify.') ? verified : call.operations)
      if (check && appliesTo.includes(operation.consequence))
        raise(check(operation, call), operation.command);
  }
  return objections;
}
