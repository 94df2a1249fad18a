import {
  classifyOperation,
  type FileKnowledge,
  type Operation,
  type OperationClass,
  readToolName,
  type ToolName,
  type Value,
} from '../call/index.ts';
import type { Effect } from '../text/index.ts';
import type { SessionHistory } from './history.ts';
import type { ValueTrace } from './trace.ts';
import { isTarget } from './values.ts';

interface TraceContext {
  history: SessionHistory;
  /**
   * The session's minimum tier. At 2, text after a flagged span cannot justify an address. At 3, no untrusted text can.
   */
  minimumTier: number;
  /** Whether the policy's allow lists name a value. */
  isListed(value: Value): boolean;
  trace(value: Value): ValueTrace;
}

/** What is known of one operation. Tracing is the costly part, so it waits until a rule asks. */
export interface OperationFacts extends TraceContext, OperationClass {
  operation: Operation;
  effect: Effect;
  name: ToolName;
  /** The command, query or code that the operation comes from. */
  command?: Value;
  traces(): ValueTrace[];
  targets(): ValueTrace[];
}

export function analyzeOperation(
  operation: Operation,
  { history, minimumTier, isListed, trace }: TraceContext,
  files: FileKnowledge,
): OperationFacts {
  const { effect, argument, command: text } = operation;
  const command: Value | undefined = text ? { role: 'content', kind: 'command', argument, text } : undefined;
  const { consequence, hazard, value } = classifyOperation(operation, files);

  let known: ValueTrace[] | undefined;
  const traces = (): ValueTrace[] => (known ??= operation.values.map(trace));
  const targets = (): ValueTrace[] => traces().filter((traced) => isTarget(traced.value));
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
export function areAllTrusted(traces: ValueTrace[]): boolean {
  return traces.length > 0 && traces.every(({ isTrusted }) => isTrusted);
}

export function destinationsOf(facts: OperationFacts): ValueTrace[] {
  return facts.traces().filter(({ value }) => value.role === 'destination');
}
