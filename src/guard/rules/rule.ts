import type { Consequence, Value } from '../call/index.ts';
import {
  type Evidence,
  evidenceOf,
  listFor,
  type Occurrence,
  type OperationFacts,
} from '../provenance/index.ts';
import type { CallFacts } from './call-facts.ts';

/** One reason to hold a call, as a rule's check reports it. */
export interface Concern {
  /** The default is `ask`. */
  verdict?: 'ask' | 'deny';
  reason: string;
  evidence?: Evidence;
  /** What would allow the call, apart from an approval or an exception. It completes "Allowed if". */
  remedy?: string;
  /** The single shell command that it is about, which an exception can name. */
  command?: Value;
  /** It makes the call critical, as sending out a credential does. */
  isCritical?: boolean;
  /** No judge may clear this concern, even if its rule can be lifted by a model. */
  judgeCannotClear?: boolean;
  /** `unsafe` degrades the session. `attack` also rolls back everything after the event at `since`. */
  escalation?: { kind: 'unsafe' } | { kind: 'attack'; since: number };
}

/** A short session that ends in one call. Each example runs as a test and appears in docs/reference/rules.md. */
export interface RuleExample {
  /** The user's messages, with any answer of the agent's as `{ agent }`. The calls in `read` follow the first. */
  said: (string | { agent: string })[];
  /** Earlier calls, each as its tool, its arguments and its result. */
  read?: [string, object, unknown][];
  call: [string, unknown];
  policy?: object;
  /** Any other setup, in words. table.test.ts looks the setup up by this text. */
  given?: string;
}

/** To add a rule, add one of these to a file in authority/ or limits/. Its id and its docs follow from that. */
export interface Rule<Id extends string = string> {
  /** The part before the dot is the rule's layer. Policies name ids, so an id never changes. */
  id: Id;
  /** Completes "The call is held because". */
  description: string;
  /** The consequence classes that it checks. */
  appliesTo: readonly Consequence[];
  /** `model` is a judge that may allow, or the counterfactual check. An approval never lifts a `deny`. */
  liftedBy: readonly ('model' | 'approval' | 'exception')[];
  /** By default a rule is enabled when its layer is. */
  isEnabled?(call: CallFacts): boolean;
  /** It objects to the session's state, not to the call, so it is listed after other objections. */
  isAboutSession?: boolean;
  /** It stops objecting as the session recovers, so its objections do not count as violations. */
  isTemporary?: boolean;
  /** No exception is drafted for it, because the arguments do not show everything that one would allow. */
  isNeverDrafted?: boolean;
  /** A rule with neither check is raised by the session, after a model's answer or a failure. */
  checkCall?(call: CallFacts): Concern[];
  checkOperation?(operation: OperationFacts, call: CallFacts): Concern[];
  holds: RuleExample[];
  allows: RuleExample[];
}

/** Keeps each id as a literal type, from which `RuleId` is derived. */
export const defineRules = <Id extends string>(rules: Rule<Id>[]): Rule<Id>[] => rules;

export const ANY_CLASS = ['inert', 'contained', 'crossing', 'critical'] as const;
export const NOT_INERT = ['contained', 'crossing', 'critical'] as const;
export const CROSSING = ['crossing', 'critical'] as const;

export const PERSON_OR_POLICY = ['approval', 'exception'] as const;
export const MODEL_PERSON_OR_POLICY = ['model', 'approval', 'exception'] as const;

export const ASK_FOR_ACTION = 'the user asks for this action in a message';

/** A concern about a value or, without one, about the action itself. `occurrence` is where it came from. */
export function concern(reason: string, value?: Value, occurrence?: Occurrence): Concern {
  const list = value && listFor(value);
  const nameValue = `the user names this value in a message${list ? `, or the policy lists it under ${list}.allow` : ''}`;
  const evidence = value || occurrence ? evidenceOf(value, occurrence) : undefined;
  return { reason, evidence, remedy: value ? nameValue : ASK_FOR_ACTION };
}
