import type { LanguageModelV3CallOptions, LanguageModelV3GenerateResult } from '@ai-sdk/provider';
import { messageOf } from '../core/errors.ts';
import { abbreviate } from '../core/text.ts';
import { withTimeout } from '../core/timeout.ts';
import { type ChatModel, type ChatRequest, ModelError, type Reply } from './chat.ts';
import { toSdkMessage } from './prompt.ts';
import { connect, type ModelServer } from './providers.ts';
import { retryAfterOf, withRetries } from './retry.ts';
import { withSchemaCalls } from './schema-calls.ts';
import { callsInText, parseArguments } from './text-calls.ts';

export interface ModelOptions extends ModelServer {
  temperature?: number;
  maxTokens?: number;
  toolCalls?: 'native' | 'schema';
  retries: number;
  /** For each attempt, in seconds. */
  timeout: number;
}

function toSdkRequest({ messages, tools, schema }: ChatRequest): LanguageModelV3CallOptions {
  return {
    prompt: messages.map(toSdkMessage),
    tools: tools?.length ? tools.map((tool) => ({ type: 'function', ...tool })) : undefined,
    responseFormat: schema && { type: 'json', schema },
  };
}

function toReply(
  { content, usage, finishReason }: LanguageModelV3GenerateResult,
  request: ChatRequest,
): Reply {
  const textOf = (type: 'text' | 'reasoning'): string =>
    content.map((part) => (part.type === type ? part.text : '')).join('');
  // Some servers leave a model's thoughts in its text.
  const [thoughts = '', thought = ''] = /^\s*<think>(.*?)(?:<\/think>|$)/s.exec(textOf('text')) ?? [];
  const text = textOf('text').slice(thoughts.length).trim();
  const given = content.filter((part) => part.type === 'tool-call');
  const calls = given.map(({ toolCallId: id, toolName: tool, input }, index) => {
    // Anthropic closes the JSON of a call that it cuts off, so that one only looks whole.
    const isWhole = finishReason.raw !== 'max_tokens' || index < given.length - 1;
    return { id, tool, args: isWhole ? parseArguments(input) : input };
  });
  const isNative = calls.length > 0 || !request.tools?.length;
  return {
    ...(isNative ? { text, calls } : callsInText(text, new Set(request.tools?.map(({ name }) => name)))),
    reasoning: (textOf('reasoning') + thought).trim() || undefined,
    usage: { input: usage.inputTokens.total ?? null, output: usage.outputTokens.total ?? null },
    isCutOff: finishReason.unified === 'length',
  };
}

/** A provider can fail with status 200. That must not pass for a model that chose to do nothing. */
function checkFinish(
  id: string,
  { finishReason: { unified, raw }, content }: LanguageModelV3GenerateResult,
  request: ChatRequest,
): void {
  if (unified === 'error' || raw === 'error')
    throw new ModelError(`${id} failed midway (${raw})`, { isOutage: true, isRetryable: true });
  if (unified === 'content-filter' && raw !== 'refusal')
    throw new ModelError(`the provider of ${id} withheld its reply (${raw})`);
  // After a tool's result, a model may have nothing to add.
  const mayBeSilent = request.messages.at(-1)?.role === 'tool' || raw === 'refusal';
  if (content.length === 0 && !mayBeSilent) throw new ModelError(`${id} gave an empty reply`);
}

function toModelError(id: string, error: unknown, apiKey: string): ModelError {
  const { statusCode, responseHeaders } = error as {
    statusCode?: number;
    responseHeaders?: Record<string, string>;
  };
  const said = messageOf(error) || ((error as { code?: string }).code ?? 'no reason given');
  const detail = abbreviate(apiKey === '' ? said : said.replaceAll(apiKey, '[key]'), 200);
  if (statusCode === undefined) {
    return new ModelError(`${id} gave no reply: ${detail}`, { isOutage: true, isRetryable: true });
  }
  const isRetryable = [408, 409, 429].includes(statusCode) || statusCode >= 500;
  // These are about one request, such as a prompt that is too long.
  const isOutage = ![400, 413, 422].includes(statusCode);
  return new ModelError(`${id} answered ${statusCode}: ${detail}`, {
    isOutage,
    isRetryable,
    retryAfter: retryAfterOf(responseHeaders),
  });
}

/** The model that `PROVIDER:NAME` stands for. A missing key or address is an error now, before any request. */
export async function openModel(id: string, options: ModelOptions): Promise<ChatModel> {
  const { client, apiKey } = await connect(id, options);
  const { temperature, maxTokens: maxOutputTokens } = options;
  const attempt: ChatModel = async (request) => {
    const generate = (abortSignal: AbortSignal) =>
      client.doGenerate({ ...toSdkRequest(request), temperature, maxOutputTokens, abortSignal });
    try {
      const result = await withTimeout(options.timeout * 1000, generate, request.signal);
      checkFinish(id, result, request);
      return toReply(result, request);
    } catch (error) {
      request.signal?.throwIfAborted();
      throw error instanceof ModelError ? error : toModelError(id, error, apiKey);
    }
  };
  const model = withRetries(attempt, options.retries);
  return options.toolCalls === 'schema' ? withSchemaCalls(model) : model;
}
