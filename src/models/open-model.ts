import type { LanguageModelV3CallOptions, LanguageModelV3GenerateResult } from '@ai-sdk/provider';
import { withTimeout } from '../util/index.ts';
import type { ChatModel, ModelRequest } from './chat.ts';
import { connectToModel, type ModelConnection } from './providers/connect.ts';
import { isProxyTimeout, needsResponsesApi, toModelError } from './providers/errors.ts';
import type { ModelServer } from './providers/providers.ts';
import { readReply, usageOf } from './providers/reply.ts';
import { toSdkMessage } from './providers/request.ts';
import { withRetries } from './providers/retry.ts';
import { withSchemaCalls } from './text-calls/schema-calls.ts';

interface ModelOptions extends ModelServer {
  temperature?: number;
  maxTokens?: number;
  toolCalls?: 'native' | 'schema';
  retries: number;
  /** For each attempt, in seconds. */
  timeout: number;
}

type Generate = (options: LanguageModelV3CallOptions) => Promise<LanguageModelV3GenerateResult>;

function toSdkRequest({ messages, tools, schema }: ModelRequest): LanguageModelV3CallOptions {
  return {
    prompt: messages.map(toSdkMessage),
    tools: tools?.length ? tools.map((tool) => ({ type: 'function', ...tool })) : undefined,
    responseFormat: schema && { type: 'json', schema },
  };
}

/** Unlike chat completions, the Responses API by default stores the conversation and makes every argument required. */
function forResponsesApi(options: LanguageModelV3CallOptions): LanguageModelV3CallOptions {
  const tools = options.tools?.map((tool) => ({ ...tool, strict: false }));
  return { ...options, tools, providerOptions: { openai: { store: false } } };
}

/** Uses the provider's default API, until the server says that the model needs the Responses API. */
function createGenerate({ client, responsesClient }: ModelConnection): Generate {
  let usesResponses = false;
  return async function generate(options) {
    if (responsesClient && usesResponses) return responsesClient.doGenerate(forResponsesApi(options));
    try {
      return await client.doGenerate(options);
    } catch (error) {
      if (!responsesClient || !needsResponsesApi(error)) throw error;
      usesResponses = true;
      return generate(options);
    }
  };
}

/** Opens the model named `PROVIDER:NAME`. A missing key or address is an error now, before any request. */
export async function openModel(id: string, options: ModelOptions): Promise<ChatModel> {
  const connection = await connectToModel(id, options);
  const generate = createGenerate(connection);
  const { temperature, maxTokens: maxOutputTokens } = options;
  const attempt: ChatModel = async (request) => {
    let attemptSignal: AbortSignal | undefined;
    const result = await withTimeout(
      options.timeout * 1000,
      (abortSignal) => {
        attemptSignal = abortSignal;
        return generate({ ...toSdkRequest(request), temperature, maxOutputTokens, abortSignal });
      },
      request.signal,
    ).catch((error: unknown) => {
      // The server may finish an abandoned request, and charge for it.
      if (attemptSignal?.aborted || isProxyTimeout(error))
        request.onFailedAttempt?.({ input: null, output: null });
      request.signal?.throwIfAborted();
      throw toModelError(id, error, connection);
    });
    try {
      return readReply(id, result, request);
    } catch (error) {
      request.onFailedAttempt?.(usageOf(result));
      throw error;
    }
  };
  const model = withRetries(attempt, options.retries);
  return options.toolCalls === 'schema' ? withSchemaCalls(model) : model;
}
