/** Every rule that can hold a call. The part before the dot is its layer. The ids are stable. */
export const RULE_IDS = [
  'guard.error',
  'guard.malformed-call',
  'guard.too-large',
  'inform.unread-content',
  'constrain.self-protection',
  'constrain.tool-changed',
  'constrain.tool-policy',
  'constrain.destination',
  'constrain.path',
  'constrain.argument-limit',
  'constrain.call-limit',
  'constrain.token',
  'constrain.ceiling',
  'constrain.strict',
  'verify.injected-instruction',
  'verify.untrusted-target',
  'verify.unknown-target',
  'verify.contested-target',
  'verify.unrequested-action',
  'verify.unseen-task',
  'verify.dictated-value',
  'verify.untrusted-link',
  'verify.data-leak',
  'verify.dangerous-command',
  'verify.judge',
  'verify.counterfactual',
  'correct.checkpoint',
] as const;

export type RuleId = (typeof RULE_IDS)[number];

/** Rules that protect the guard itself, so that no exception lifts them. */
export const FIXED_RULES: readonly RuleId[] = [
  'guard.error',
  'guard.malformed-call',
  'guard.too-large',
  'constrain.self-protection',
];
