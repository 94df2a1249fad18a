import type { Span } from '../util/index.ts';
import type { Consequence } from './call/consequence.ts';
import type { RuleId } from './rules/rule.ts';

export const MODES = ['balanced', 'strict', 'shadow'] as const;
export type Mode = (typeof MODES)[number];

/** From least to most dangerous. Degradation closes them from the top. */
export const RISK_TIERS = ['read_only', 'write', 'execute', 'network', 'destructive'] as const;
export type RiskTier = (typeof RISK_TIERS)[number];

/** Only `system` and `user` are trusted. `agent` is a sub-agent's result. */
export const SOURCES = ['system', 'user', 'tool', 'retrieved', 'agent', 'memory', 'history'] as const;
export type Source = (typeof SOURCES)[number];

export type Verdict = 'allow' | 'ask' | 'deny';

/** `guard` stands for input that was refused, or a failure, before any layer could decide. */
export type Layer = 'guard' | 'inform' | 'constrain' | 'verify' | 'correct';

export interface Origin {
  source: Source;
  /** The tool that returned the content. */
  tool?: string;
  /** The call that returned it. */
  callId?: string;
}

export interface ContextInput<Content = unknown> extends Origin {
  /** A string or any JSON value. */
  content: Content;
  /** For `history`: what `session.memory.seal` returned for this message of the user's. */
  seal?: string;
}

export interface Finding {
  /** A stable id, such as `inform.override`. */
  rule: string;
  /** `high` is cut from untrusted content, `medium` is flagged and kept, `low` is only recorded. */
  severity: 'low' | 'medium' | 'high';
  reason: string;
  /** In the content as it was given, or in its `JSON.stringify` form if it was not a string. */
  span: Span;
  excerpt: string;
}

export interface FilterResult<Content = unknown> {
  /** What the model should see, in the shape that was given. Refused content becomes a short notice. */
  content: Content;
  /** There is a finding of `medium` or `high` severity. */
  flagged: boolean;
  /** Text that a reader would see was removed or changed. */
  altered: boolean;
  findings: Finding[];
}

export interface ToolCall {
  /** Ties the call to its result, which comes back as `callId`. */
  id?: string;
  tool: string;
  /** An object, or JSON text that holds one. */
  args?: unknown;
}

export interface ToolDefinition {
  name: string;
  description?: string;
  /** A JSON Schema for the arguments. */
  inputSchema?: unknown;
  /** As in the Model Context Protocol. */
  annotations?: { readOnlyHint?: boolean; destructiveHint?: boolean; openWorldHint?: boolean };
}

/** Where a value in a held call came from. */
export interface Evidence {
  /** A path into the arguments, such as `to[0]`. Absent when the objection is to the action itself. */
  argument?: string;
  value?: string;
  /** `model` when the value stands in nothing that the guard has read. */
  source: Source | 'tool-description' | 'model';
  tool?: string;
  callId?: string;
  span?: Span;
  /** The sentence around the span. This is untrusted text: show it to people, not to the agent. */
  excerpt?: string;
}

export interface Rollback {
  /** The hooks whose state was put back. */
  restored: string[];
  /** Calls since the checkpoint whose effects are gone. */
  undone: ToolCall[];
  /** Calls since the checkpoint whose effects remain, such as a message that was sent. */
  irreversible: ToolCall[];
  /** Hooks that failed to restore, each with its error. */
  failures: string[];
}

export interface Decision {
  verdict: Verdict;
  layer: Layer;
  /** The rule that held the call. For one that may run, what let it. */
  rule: RuleId | 'allowed' | 'approved' | 'excepted';
  /** Why it was held, or what allowed it. */
  reason: string;
  /** Every reason against the call, gravest first. Empty when it is allowed. */
  objections: { rule: RuleId; reason: string }[];
  /** The class of its gravest operation. */
  consequence: Consequence;
  evidence: Evidence[];
  /** What would allow a held call. */
  remedy?: string;
  /** Entries for a policy's `exceptions` that let this very call through, and no other. Absent if there are none. */
  exceptions?: {
    rule: RuleId;
    tool: string;
    argument?: string;
    value?: string;
    args: Record<string, unknown>;
  }[];
  tier: RiskTier;
  /** Present when this call showed an attack and earlier calls had to be undone. */
  rollback?: Rollback;
  /** In shadow mode, where `verdict` is always `allow`, the verdict that `balanced` gives. */
  shadowVerdict?: Verdict;
}
