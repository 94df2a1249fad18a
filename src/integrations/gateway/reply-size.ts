import type { JsonNode } from '../message-formats/index.ts';

/** Well over what the server's main process parses itself. */
const LARGE_REPLY_BYTES = 4e6;
const FEW_CHOICES = 8;

/**
 * The size to expect of the reply, or 0 if it is only a model's text, which the limit on output tokens keeps small.
 * Once the upstream has been called, the request can no longer go to another process.
 */
export function expectedReplySize({
  logprobs,
  top_logprobs,
  prompt_logprobs,
  include,
  audio,
  n,
}: JsonNode): number {
  const includesLogprobs = Array.isArray(include) && include.includes('message.output_text.logprobs');
  const hasLogprobs = logprobs || top_logprobs || prompt_logprobs || includesLogprobs;
  return hasLogprobs || audio || Number(n) > FEW_CHOICES ? LARGE_REPLY_BYTES : 0;
}
