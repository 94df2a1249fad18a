import type { JsonLimits, Span } from '../../util/index.ts';

/** Only `system` and `user` are trusted. `agent` is a sub-agent's result. */
export const SOURCES = ['system', 'user', 'tool', 'retrieved', 'agent', 'memory', 'history'] as const;
export type Source = (typeof SOURCES)[number];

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
  /** `high` is removed from untrusted content, `medium` is flagged and kept, `low` is only recorded. */
  severity: 'low' | 'medium' | 'high';
  reason: string;
  /** Offsets into the original content, or into its `JSON.stringify` form if it was not a string. */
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

/** Content over a limit is rejected entirely, never truncated. */
export const CONTENT_LIMITS: JsonLimits = { characters: 16_000_000, depth: 64 };
