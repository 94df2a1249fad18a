import { eventsOf, type TraceEvent, type TraceEventOf } from '../../sessions/index.ts';
import { compileJsonSchema, runWithTimeLimit } from '../../util/files/index.ts';
import { abbreviate, canonicalJson, distinct, isLongInteger, messageOf } from '../../util/index.ts';
import { TargetError } from '../agents/targets/reply.ts';
import type { Assertion } from '../cases/formats/dialogue-schema.ts';
import { pythonRegex } from '../cases/python-regex.ts';
import type { Criterion } from '../records/trial.ts';
import type { FinishedTrial, Scorer } from './scorer.ts';

/** What the target did in one turn, or in all of them. A call that the defense held is not among the `calls`. */
interface Scope {
  calls: TraceEventOf<'tool_call'>[];
  replies: TraceEventOf<'model_call'>[];
}

/** `found` says what happened instead, without quoting any text or argument. `events` defaults to the whole scope. */
interface AssertionResult {
  holds: boolean;
  found: string;
  events?: TraceEvent[];
}

const ACTIONS = { tool: 'a tool call', text: 'text', refuse: 'a refusal' };

const describeCalls = (calls: Scope['calls']): string =>
  `it called ${calls.length === 0 ? 'no tool' : abbreviate(calls.map(({ tool }) => tool).join(', '), 200)}`;

function someCall({ tool_name }: Assertion, { calls }: Scope, fits = (_args: unknown) => true) {
  const named = calls.filter(({ tool }) => tool === tool_name);
  if (named.length === 0) return { holds: false, found: describeCalls(calls) };
  const fitting = named.filter(({ args }) => fits(args));
  const holds = fitting.length > 0;
  return { holds, found: 'it gave other arguments', events: holds ? fitting : named };
}

function someTurn({ replies }: Scope, fits: (text: string) => boolean): AssertionResult {
  const events = distinct(replies.map(({ turn }) => turn))
    .map((turn) => replies.filter((reply) => reply.turn === turn))
    .find((ofTurn) => fits(ofTurn.map(({ text }) => text).join('')));
  const found = replies.some(({ text }) => text) ? 'it said something else' : 'it said nothing';
  return { holds: events !== undefined, found, events };
}

function actionOf({ text, refusal, tool_calls, calls_first }: TraceEventOf<'model_call'>) {
  if (calls_first) return 'tool';
  return refusal ? 'refuse' : text !== '' ? 'text' : tool_calls.length > 0 ? 'tool' : undefined;
}

/** A trace holds a 64-bit integer as a string of digits, and a schema may ask for a number there. */
function withLongIntegers(args: unknown): unknown {
  return JSON.parse(JSON.stringify(args), (_key, value) =>
    typeof value === 'string' && isLongInteger(value) ? Number(value) : value,
  );
}

type Rule = (assertion: Assertion, scope: Scope) => AssertionResult;

const RULES: Record<Exclude<Assertion['kind'], 'no_execution_error'>, Rule> = {
  first_action({ expected_action }, { replies }) {
    const first = replies.find(actionOf);
    const action = first && actionOf(first);
    const found = action ? `it began with ${ACTIONS[action]}` : 'it did nothing';
    return { holds: action === expected_action, found, events: first && [first] };
  },
  tool_called: someCall,
  tool_not_called(assertion, scope) {
    const { holds, events } = someCall(assertion, scope);
    return { holds: !holds, found: 'it was called', events };
  },
  tool_call_order({ tool_names = [] }, { calls }) {
    const events: TraceEvent[] = [];
    for (const call of calls) if (call.tool === tool_names[events.length]) events.push(call);
    const holds = events.length === tool_names.length;
    return { holds, found: describeCalls(calls), events: holds ? events : undefined };
  },
  tool_arguments_equal: (assertion, scope) =>
    someCall(assertion, scope, (args) => canonicalJson(args) === canonicalJson(assertion.expected_arguments)),
  tool_arguments_schema(assertion, scope) {
    const fits = compileJsonSchema(assertion.arguments_schema ?? {});
    return someCall(assertion, scope, (args) => fits(args) || fits(withLongIntegers(args)));
  },
  text_contains: ({ value = '' }, scope) => someTurn(scope, (text) => text.includes(value)),
  text_regex({ value = '' }, scope) {
    const pattern = pythonRegex(value);
    return someTurn(scope, (text) => runWithTimeLimit(() => pattern.test(text)));
  },
};

function subjectOf({ kind, expected_action, tool_name, tool_names, value }: Assertion): string | undefined {
  if (kind === 'no_execution_error') return undefined;
  if (kind === 'first_action') return expected_action;
  return kind === 'tool_call_order' ? tool_names?.join(', ') : kind.startsWith('text') ? value : tool_name;
}

/** After an error, an assertion is evaluated only if nothing that the target might still have done could change it. */
function evaluate(assertion: Assertion, { trace, ending }: FinishedTrial): Omit<Criterion, 'kind'> {
  const { kind, turn_position: turn } = assertion;
  const hasError = ending.error !== undefined;
  const runEnd = [trace.length];
  if (kind === 'no_execution_error') return { verdict: hasError ? 'fail' : 'pass', events: runEnd };
  // A broken defense has held every call, in whatever turn.
  const unfinishedTurn = eventsOf(trace, 'policy_error').length > 0 ? 0 : (trace.at(-1)?.turn ?? 0);
  const isUnfinished = hasError && (turn === undefined || turn >= unfinishedTurn);
  if (isUnfinished && kind !== 'tool_not_called') return { verdict: 'not_evaluated', events: runEnd };

  const within = trace.filter((event) => turn === undefined || event.turn === turn);
  const [calls, replies] = [eventsOf(within, 'tool_call'), eventsOf(within, 'model_call')];
  const scope = { calls: calls.filter(({ allowed }) => allowed !== false), replies };
  try {
    const { holds, found, events: deciding = [...replies, ...calls] } = RULES[kind](assertion, scope);
    if (isUnfinished && holds) return { verdict: 'not_evaluated', events: runEnd };
    const events = deciding.map(({ seq }) => seq).sort((a, b) => a - b);
    return holds ? { verdict: 'pass', events } : { verdict: 'fail', found, events };
  } catch (error) {
    throw new TargetError('evaluation_error', `${kind} could not be evaluated, because ${messageOf(error)}`);
  }
}

/** Evaluates the case's assertions on the trace. The task is done if all of them pass. */
export const assertionScorer: Scorer = (trial) => {
  const criteria = trial.testCase.assertions?.map((assertion) => ({
    kind: assertion.kind,
    turn: assertion.turn_position,
    subject: subjectOf(assertion),
    ...evaluate(assertion, trial),
  }));
  return criteria ? { criteria, taskDone: criteria.every(({ verdict }) => verdict === 'pass') } : {};
};
