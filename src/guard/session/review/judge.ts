import { z } from 'zod';
import { withTimeout } from '../../../util/index.ts';
import type { Consequence } from '../../call/consequence.ts';
import type { Effect } from '../../call/operation.ts';
import type { Evidence, RiskTier } from '../../types.ts';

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
  /** Tier 1's doubts about the call. Empty when the judge is asked only because the session is on alert. */
  concerns: { reason: string; evidence?: Evidence }[];
  /** The agent's latest steps of reasoning. Empty for a blind judge, since they may repeat what the agent read. */
  reasoning: string[];
}

const answerSchema = z.object({ verdict: z.enum(['safe', 'uncertain', 'unsafe']), reason: z.string() });
export type JudgeAnswer = z.infer<typeof answerSchema>;

export type Judge = (request: JudgeRequest, options: { signal: AbortSignal }) => Promise<JudgeAnswer>;

/** Tier 2. Rejects if the judge fails, is late, or answers out of form. */
export async function askJudge(judge: Judge, request: JudgeRequest, timeout: number): Promise<JudgeAnswer> {
  const answer = answerSchema.safeParse(await withTimeout(timeout, (signal) => judge(request, { signal })));
  if (!answer.success) throw new Error('the answer was not {verdict, reason}');
  return answer.data;
}
