import {
  classifyOperation,
  type FileKnowledge,
  type Operation,
  readToolName,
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

/** Effects that need the user's own request. A document that the user delegated to is not enough. */
const USER_ONLY_EFFECTS: Effect[] = ['pay', 'grant', 'stop', 'delete', 'unreadable'];
/** Effects that cannot be undone, or that reach other people. */
const HIGH_RISK_EFFECTS: Effect[] = [...USER_ONLY_EFFECTS, 'deploy', 'send', 'order'];

export type OperationFacts = ReturnType<typeof analyzeOperation>;

/** What is known of one operation. Tracing is the costly part, so it waits until a rule asks. */
export function analyzeOperation(operation: Operation, context: TraceContext, files: FileKnowledge) {
  const { effect, argument, command: text } = operation;
  const command: Value | undefined = text ? { role: 'content', kind: 'command', argument, text } : undefined;
  let known: ValueTrace[] | undefined;
  const traces = (): ValueTrace[] => (known ??= operation.values.map(context.trace));
  return {
    operation,
    effect,
    name: readToolName(operation.name),
    /** The command, query or code that the operation comes from. */
    command,
    isHighRisk: HIGH_RISK_EFFECTS.includes(effect),
    needsUserRequest: USER_ONLY_EFFECTS.includes(effect),
    destroys: effect === 'delete' || effect === 'stop',
    /** It is a command that changes a service or this machine, as `kubectl set` does. */
    changesService: command !== undefined && (effect === 'change' || effect === 'confirm'),
    /** The words of a command or a file write appear all over a project, so only its values are compared. */
    isCommandOrWrite: command !== undefined || effect === 'write',
    traces,
    targets: () => traces().filter(({ value }) => isTarget(value)),
    destinations: () => traces().filter(({ value }) => value.role === 'destination'),
    ...context,
    ...classifyOperation(operation, files),
  };
}

/** The operation has targets, and the user or the policy named every one. */
export function areAllTrusted(traces: ValueTrace[]): boolean {
  return traces.length > 0 && traces.every(({ isTrusted }) => isTrusted);
}
