import type { Consequence } from '../operations/consequence.ts';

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

export interface Rule<Id extends string = string> {
  /** The part before the dot is its layer. Policies name these, so they are stable. */
  id: Id;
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
