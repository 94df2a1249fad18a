import {
  type CallEffects,
  type CheckedCall,
  type Consequence,
  type DescribedCall,
  isMoveSource,
  mostSevere,
  pathsOf,
  type ToolDefinition,
  type Value,
} from '../call/index.ts';
import type { GuardPolicy } from '../policy/index.ts';
import {
  analyzeOperation,
  type OperationFacts,
  type SessionHistory,
  traceValue,
  type ValueTrace,
} from '../provenance/index.ts';
import { isAllowListed } from './allow-lists.ts';

/** The most places in a session at which the values of one call may occur. */
const MAX_OCCURRENCES = 200_000;

/** The part of a session's state that rules read. */
export interface SessionFacts {
  history: SessionHistory;
  /** How restricted the session is after attacks (0 to 4), and the least review of a call (1: rules, 2: a judge, 3: a rerun). */
  health: { degradation: number; minimumTier: number };
  /** Why content was withheld since the user's last message, and how many calls came before that. */
  withheld?: { reason: string; callCount: number };
  /** Why the model has content that the guard never saw. That content stays in its context, so this is never cleared. */
  unseen?: string;
  tools: Map<string, { definition: ToolDefinition; signature: string; isChanged: boolean }>;
  callCount: number;
  /** The number of allowed calls of each tool. */
  allowedCalls: Map<string, number>;
  /** Allowed calls with side effects that have not been rolled back. */
  effects: { position: number; call: CheckedCall }[];
}

interface RuleContext {
  policy: GuardPolicy;
  protectedPaths: string[];
  session: SessionFacts;
  /** Renews a tool's time-limited permission (its token) if needed. Returns what is wrong with the token if it may not be renewed. */
  renewToken(tool: string): string | undefined;
}

/** Everything that the rules know about one call. */
export interface CallFacts extends RuleContext, Pick<CallEffects, 'tier' | 'calls'> {
  call: CheckedCall;
  operations: OperationFacts[];
  /** The consequence of its most severe operation. */
  consequence: Consequence;
}

export function analyzeCall(context: RuleContext, call: CheckedCall, effects: CallEffects): CallFacts {
  const { history, health } = context.session;
  const isListed = (value: Value): boolean => isAllowListed(context.policy, history.workspace, value);
  let occurrences = 0;
  const trace = (value: Value): ValueTrace => {
    const found = traceValue(history, value, isListed(value));
    occurrences += found.mentions.length + found.fields.length;
    if (occurrences > MAX_OCCURRENCES)
      throw new Error('the call has too much to trace. Split it into smaller ones.');
    return found;
  };
  const traceContext = { history, minimumTier: health.minimumTier, isListed, trace };
  const written = new Set<string>();
  const files = history.fileKnowledge(written);
  const operations = effects.operations.map((operation) => {
    const facts = analyzeOperation(operation, traceContext, files);
    if (operation.effect === 'write' && !isMoveSource(operation))
      for (const path of pathsOf(operation)) written.add(path);
    return facts;
  });
  const { consequence } = mostSevere<{ consequence: Consequence }>({ consequence: 'inert' }, operations);
  return { call, tier: effects.tier, calls: effects.calls, consequence, operations, ...context };
}

/** Whether the policy allows this tool, or every tool that it wraps. */
export function isAllowedTool({ calls: [outer, ...inner] }: CallFacts): boolean {
  const isAllowed = (call?: DescribedCall): boolean => call?.policy.verdict === 'allow';
  return isAllowed(outer) || (inner.length > 0 && inner.every(isAllowed));
}
