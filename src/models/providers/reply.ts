import type { LanguageModelV3GenerateResult as SdkResult } from '@ai-sdk/provider';
import { z } from 'zod';
import { ModelError, type ModelReply, type ModelRequest, type TokenUsage } from '../chat.ts';
import { parseModelArguments } from '../reply-json.ts';
import { callsInText } from '../text-calls/calls-in-text.ts';
import { providerDataOf } from './request.ts';

/** Finish reasons of a provider's filter. Anthropic's is `refusal`; a model's own refusal ends as any text does. */
const FILTER_REASON = /^(?:content_filter|refusal|sensitive|safety|prohibited_content)\b/i;
/** Finish reasons which say that the model called a tool. */
const TOOL_CALL_REASON = /^(?:tool_calls|tool_use)$|function_call/i;

/** OpenRouter's field. */
const hostSchema = z.object({ provider: z.string() });

const count = z.number().catch(0);
/** Where servers of chat completions count the tokens that came from their cache. The last is llama.cpp's. */
const cacheSchema = z.object({
  usage: z.object({
    prompt_tokens: z.number(),
    prompt_tokens_details: z.object({ cached_tokens: count }).nullish(),
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
  }),
  timings: z.object({ cache_n: count, prompt_n: count }).nullish(),
});

/** Some servers leave cached tokens out of the prompt's count, which then falls as a conversation grows. */
function promptTokensOf({ usage, response }: SdkResult): number | null {
  const { data } = cacheSchema.safeParse(response?.body);
  if (!data) return usage.inputTokens.total ?? null;
  const { prompt_tokens: counted, prompt_tokens_details: details, ...cache } = data.usage;
  const cached = Math.max(
    details?.cached_tokens ?? 0,
    cache.cache_read_input_tokens + cache.cache_creation_input_tokens,
  );
  const timed = data.timings ? data.timings.cache_n + data.timings.prompt_n : 0;
  const withCached = counted + cached;
  const isLeftOut =
    cached > counted || usage.raw?.total_tokens === withCached + (usage.outputTokens.total ?? 0);
  return Math.max(isLeftOut ? withCached : counted, timed);
}

export function usageOf(result: SdkResult): TokenUsage {
  const { usage } = result;
  const [input, output = null] = [promptTokensOf(result), usage.outputTokens.total];
  // No prompt is empty, so such a server does not count.
  if (input === 0 && output === 0) return { input: null, output: null };
  const total = usage.raw?.total_tokens;
  // Some servers charge for reasoning, and count it only in the total.
  const isShort = typeof total === 'number' && input !== null && output !== null && total > input + output;
  return { input, output: isShort ? total - input : output };
}

function toReply(result: SdkResult, request: ModelRequest): ModelReply {
  const { content, finishReason, response } = result;
  const textOf = (type: 'text' | 'reasoning'): string =>
    content.map((part) => (part.type === type ? part.text : '')).join('');
  // Some servers leave a model's reasoning in its text.
  const [thoughts = '', thought = ''] = /^\s*<think>(.*?)(?:<\/think>|$)/s.exec(textOf('text')) ?? [];
  const text = textOf('text').slice(thoughts.length).trim();
  const toolCalls = content.filter((part) => part.type === 'tool-call');
  const calls = toolCalls.map(({ toolCallId: id, toolName: tool, input }, index) => {
    // Anthropic closes the JSON of a call that it cuts off, so the last call may only look complete.
    const isComplete = finishReason.raw !== 'max_tokens' || index < toolCalls.length - 1;
    return { id, tool, args: isComplete ? parseModelArguments(input) : input };
  });
  const isNative = calls.length > 0 || !request.tools?.length;
  return {
    ...(isNative ? { text, calls } : callsInText(text, request.tools ?? [])),
    reasoning: (textOf('reasoning') + thought).trim() || undefined,
    providerData: providerDataOf(result),
    usage: usageOf(result),
    servedBy: [hostSchema.safeParse(response?.body).data?.provider, response?.modelId].join(' '),
    isCutOff: finishReason.unified === 'length',
  };
}

/** A provider can fail with status 200. That must not be taken for a model that chose to do nothing. */
export function readReply(id: string, result: SdkResult, request: ModelRequest): ModelReply {
  const { unified, raw = '' } = result.finishReason;
  if (unified === 'error' || raw === 'error')
    throw new ModelError(`${id} failed partway through its reply (${raw})`, {
      isOutage: true,
      isRetryable: true,
    });
  if (FILTER_REASON.test(raw))
    throw new ModelError(`the provider of ${id} withheld its reply (${raw})`, { isFiltered: true });
  const reply = toReply(result, request);
  if (TOOL_CALL_REASON.test(raw) && unified !== 'stop' && reply.calls.length === 0)
    throw new ModelError(`${id} called a tool, and its server did not pass the call on (${raw})`);
  // After a tool's result, a model may have nothing to add.
  if (result.content.length === 0 && request.messages.at(-1)?.role !== 'tool')
    throw new ModelError(`${id} gave an empty reply`);
  return reply;
}
