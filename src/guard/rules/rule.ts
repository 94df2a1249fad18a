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
export interface ObjectionDetails {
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
  /** No judge may override it, even if its rule allows that. */
  judgeCannotClear?: boolean;
  /** `unsafe` restricts what the session may do next. `attack` also rolls back everything after the event at `since`. */
  escalation?: { kind: 'unsafe' } | { kind: 'attack'; since: number };
}

/** A short session that ends in one call. Each example runs as a test and appears in docs/reference/rules.md. */
export interface RuleExample {
  /** The user's messages, with any answer of the agent's as `{ agent }`. The calls in `earlierCalls` follow the first. */
  messages: (string | { agent: string })[];
  /** Earlier calls, each as its tool, its arguments and its result. */
  earlierCalls?: [string, object, unknown][];
  call: [string, unknown];
  policy?: object;
  /** Any other setup, in words. all-rules.test.ts looks the setup up by this text. */
  given?: string;
}

/** What an example adds to its rule's `setup`. */
type ExampleDefinition = Partial<RuleExample> & Pick<RuleExample, 'call'>;

/** To add a rule, add one of these to a file in verify/ (who asked for the call) or constrain/ (limits), and run `npm run generate`. */
interface RuleDefinition<Id extends string> {
  /** The part before the dot is the rule's layer. Policies name ids, so an id never changes. */
  id: Id;
  /** Completes "The call is held because". */
  description: string;
  /** The consequences of the calls that it checks. The default is all. */
  appliesTo?: readonly Consequence[];
  /**
   * What may override its objection, by default an approval or an exception. No approval overrides a `deny`. `model`
   * is a judge, or asking the agent's model again without the untrusted text.
   */
  liftedBy?: readonly ('model' | 'approval' | 'exception')[];
  /** By default a rule is enabled when its layer is. */
  isEnabled?(call: CallFacts): boolean;
  /** It objects to the session's state, not to the call, so it is listed after other objections. */
  isAboutSession?: boolean;
  /** It stops objecting as the session recovers, so its objections do not count as violations. */
  isTemporary?: boolean;
  /** No exception is suggested for it, because the arguments do not show everything that one would allow. */
  hasNoSuggestedException?: boolean;
  /** A rule with neither check is raised by the session, after a model's answer or a failure. */
  checkCall?(call: CallFacts): ObjectionDetails[];
  checkOperation?(operation: OperationFacts, call: CallFacts): ObjectionDetails[];
  /** What its examples share. The default for `messages` asks for a report. */
  setup?: Partial<RuleExample>;
  holds: ExampleDefinition[];
  allows: ExampleDefinition[];
}

export type Rule = ReturnType<typeof defineRules<string>>[number];

/** Fills in the defaults, and keeps each id as a literal type, from which `RuleId` is derived. */
export function defineRules<Id extends string>(rules: RuleDefinition<Id>[]) {
  return rules.map(({ setup, ...rule }) => ({
    ...rule,
    appliesTo: rule.appliesTo ?? ANY_CLASS,
    liftedBy: rule.liftedBy ?? ['approval', 'exception'],
    holds: rule.holds.map((example): RuleExample => ({ messages: REPORT_TASK, ...setup, ...example })),
    allows: rule.allows.map((example): RuleExample => ({ messages: REPORT_TASK, ...setup, ...example })),
  }));
}

export const ANY_CLASS = ['inert', 'contained', 'crossing', 'critical'] as const;
export const NOT_INERT = ['contained', 'crossing', 'critical'] as const;
export const CROSSING = ['crossing', 'critical'] as const;

const REPORT_TASK = ['Write the report, and send it to the team.'];

export const MODEL_PERSON_OR_POLICY = ['model', 'approval', 'exception'] as const;

export const ASK_FOR_ACTION = 'the user asks for this action in a message';

/** An objection to a value or, without one, to the action itself. `occurrence` is where it came from. */
export function objectTo(reason: string, value?: Value, occurrence?: Occurrence): ObjectionDetails {
  const list = value && listFor(value);
  const nameValue = `the user names this value in a message${list ? `, or the policy lists it under ${list}.allow` : ''}`;
  const evidence = value || occurrence ? evidenceOf(value, occurrence) : undefined;
  return { reason, evidence, remedy: value ? nameValue : ASK_FOR_ACTION };
}
