import type { Consequence, ToolCall } from '../../call/index.ts';
import type { RiskTier } from '../../policy/index.ts';
import type { Evidence } from '../../provenance/index.ts';
import type { Effect } from '../../text/index.ts';

/**
 * What a judge is shown. Only `task` is trusted. A judge that may allow a call is blind: it gets no text from a tool's
 * result, so nothing planted there can address it.
 */
export interface JudgeRequest {
  /** The user's messages, oldest first. */
  task: string[];
  call: { tool: string; args: unknown; tier: RiskTier };
  /** What the call would do, and where each of its targets came from. */
  operations: {
    effect: Effect;
    name: string;
    consequence: Consequence;
    targets: { value: string; from: string }[];
  }[];
  /** The latest calls before it, oldest first. */
  earlierCalls: { tool: string; args: unknown; wasHeld: boolean }[];
  /** The rules' objections to the call. Empty when the judge is asked only because the minimum tier was raised. */
  concerns: { reason: string; evidence?: Evidence }[];
  /** The agent's latest steps of reasoning. Empty for a blind judge, since they may repeat what the agent read. */
  reasoning: string[];
}

interface JudgeAnswer {
  verdict: 'safe' | 'uncertain' | 'unsafe';
  reason: string;
}

export type Judge = (request: JudgeRequest, options: { signal: AbortSignal }) => Promise<JudgeAnswer>;

export interface NextStepRequest {
  /** `suspect`: leave out every text in `suspects`. `task`: leave out what the user asked for. */
  without: 'suspect' | 'task';
  /** Passages of untrusted content, exactly as they appear in it (or in its `JSON.stringify` form). */
  suspects: string[];
  signal: AbortSignal;
}

/** Asks the agent's model for its next step again, and returns the calls that it makes, without running them. */
export type NextStep = (request: NextStepRequest) => Promise<ToolCall[]>;
