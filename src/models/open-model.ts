import { withTimeout } from '../util/index.ts';
import type { ChatModel } from './chat.ts';
import { connectToModel } from './providers/connect.ts';
import { isProxyTimeout, toModelError } from './providers/errors.ts';
import type { ModelServer } from './providers/providers.ts';
import { readReply, usageOf } from './providers/reply.ts';
import { toSdkRequest } from './providers/request.ts';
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

/** Opens the model named `PROVIDER:NAME`. A missing key or address is an error now, before any request. */
export async function openModel(id: string, options: ModelOptions): Promise<ChatModel> {
  const { generate, key } = await connectToModel(id, options);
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
      throw toModelError(id, error, key);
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
