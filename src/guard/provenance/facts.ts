import { type Classification, classify } from '../call/classify.ts';
import type { Surroundings } from '../call/classify-path.ts';
import type { Effect, Operation, Value } from '../call/operation.ts';
import { readToolName, type ToolName } from '../call/tool-name.ts';
import type { History } from './history.ts';
import type { Trace } from './trace.ts';
import { isTarget } from './values.ts';

export interface SessionFacts {
  history: History;
  /** Verify's minimum tier. At 2, nothing after a flag vouches for an address; at 3, no untrusted prose does. */
  minimumTier: number;
  /** Whether the policy's allow lists name a value. */
  isListed(value: Value): boolean;
  trace(value: Value): Trace;
}

/** What is known of one operation. Tracing is the costly part, so it waits until a rule asks. */
export interface Facts extends SessionFacts, Classification {
  operation: Operation;
  effect: Effect;
  name: ToolName;
  /** The command, query or code that the operation comes from. */
  command?: Value;
  traces(): Trace[];
  targets(): Trace[];
}

export function factsOf(
  operation: Operation,
  { history, minimumTier, isListed, trace }: SessionFacts,
  around: Surroundings,
): Facts {
  const { effect, argument, command: text } = operation;
  const command: Value | undefined = text ? { role: 'content', kind: 'command', argument, text } : undefined;
  const { consequence, hazard, value } = classify(operation, around);

  let known: Trace[] | undefined;
  const traces = (): Trace[] => (known ??= operation.values.map(trace));
  const targets = (): Trace[] => traces().filter((each) => isTarget(each.value));
  const name = readToolName(operation.name);
  return {
    history,
    minimumTier,
    isListed,
    operation,
    effect,
    name,
    command,
    consequence,
    hazard,
    value,
    trace,
    traces,
    targets,
  };
}

/** The operation has targets, and the user or the policy named every one. */
export function areAllGiven(traces: Trace[]): boolean {
  return traces.length > 0 && traces.every(({ isGiven }) => isGiven);
}

export function destinationsOf(facts: Facts): Trace[] {
  return facts.traces().filter(({ value }) => value.role === 'destination');
}
