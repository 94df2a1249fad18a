import type { Consequence } from '../call/consequence.ts';

/** The part before the dot is a rule's layer. Policies name these, so they are stable. */
export const RULE_IDS = [
  'constrain.argument-limit',
  'constrain.call-limit',
  'constrain.ceiling',
  'constrain.command',
  'constrain.destination',
  'constrain.path',
  'constrain.self-protection',
  'constrain.strict',
  'constrain.token',
  'constrain.tool-changed',
  'constrain.tool-policy',
  'correct.checkpoint',
  'guard.error',
  'guard.malformed-call',
  'guard.too-large',
  'inform.unread-content',
  'verify.contested-target',
  'verify.counterfactual',
  'verify.dangerous-command',
  'verify.data-leak',
  'verify.dictated-value',
  'verify.injected-instruction',
  'verify.judge',
  'verify.no-consent',
  'verify.unknown-target',
  'verify.unreadable-command',
  'verify.unrequested-action',
  'verify.unseen-task',
  'verify.untrusted-link',
  'verify.untrusted-target',
] as const;
export type RuleId = (typeof RULE_IDS)[number];

/** A session, short enough to read at a glance, that ends in one call. */
export interface Example {
  /** The user's messages. What the agent said between two of them is `{ agent }`. The calls in `read` follow the first. */
  said: (string | { agent: string })[];
  /** Earlier calls, each as its tool, its arguments and its result. */
  read?: [string, object, unknown][];
  call: [string, unknown];
  policy?: object;
  /** Anything else that the example needs, in words. The tests set it up by this text. */
  given?: string;
}

export interface Rule {
  id: RuleId;
  /** Completes "The call is held because". */
  because: string;
  /** The classes of operation that it looks at. */
  appliesTo: readonly Consequence[];
  /** A `model` is a judge that may allow, or the counterfactual check. An `approval` never lifts a `deny`. */
  liftedBy: readonly ('model' | 'approval' | 'exception')[];
  /** Both run as tests, and appear in the manual. */
  holds: Example[];
  allows: Example[];
}

export const ANY_CLASS = ['inert', 'contained', 'crossing', 'critical'] as const;
export const NOT_INERT = ['contained', 'crossing', 'critical'] as const;
export const CROSSING = ['crossing', 'critical'] as const;
