import type { IncomingMessage } from 'node:http';
import type { LanguageModelV3, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { tooManyValues } from '../../util/files/index.ts';
import { sendRequest } from '../../util/http/index.ts';
import { MantletError } from '../../util/index.ts';
import { apiKeyFor } from './api-keys.ts';
import { needsResponsesApi } from './errors.ts';
import { type ModelServer, modelAddress, parseModelId, providerOf } from './providers.ts';

const MAX_REPLY_BYTES = 64e6;

/** Listens to events, because `readResponseBody` iterates, which adds about 7% to the CPU time of a small request. */
function readReplyBody(response: IncomingMessage): Promise<Buffer<ArrayBuffer>> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    response.on('error', reject).on('end', () => resolve(Buffer.concat(chunks)));
    response.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_REPLY_BYTES) response.destroy(new Error('the reply is larger than 64 MB'));
      else chunks.push(chunk);
    });
  });
}

/** The part of `fetch` that an AI SDK provider uses, on Mantlet's HTTP client and with limits on the reply's size. */
const post: typeof fetch = async (url, init = {}) => {
  const response = await sendRequest(new URL(String(url)), {
    method: 'POST',
    headers: init.headers as Record<string, string>,
    body: init.body as string,
    signal: init.signal ?? undefined,
  });
  const body = await readReplyBody(response);
  const excess = tooManyValues(body.toString('latin1'));
  if (excess) throw new Error(`the reply has ${excess}`);
  return new Response(body.length > 0 ? body : null, {
    status: response.statusCode,
    headers: response.headers as Record<string, string>,
  });
};

function toBaseUrl(id: string, address = ''): string {
  const url = /^https?:\/\//.test(address) && URL.parse(address);
  if (!url) {
    throw new MantletError(`${id} needs the address of its server.`, {
      hint: 'Give one such as --base-url http://127.0.0.1:8080/v1.',
    });
  }
  if (url.username || url.password || url.search) {
    const message = `The address of ${id} has a login or a query, which would be stored with the run.`;
    throw new MantletError(message, { hint: 'Give the key in the environment or .env instead.' });
  }
  return url.pathname === '/' ? `${url.origin}/v1` : url.href.replace(/\/$/, '');
}

/** Unlike chat completions, the Responses API by default stores the conversation and makes every argument required. */
function forResponsesApi(options: LanguageModelV3CallOptions): LanguageModelV3CallOptions {
  const tools = options.tools?.map((tool) => ({ ...tool, strict: false }));
  return { ...options, tools, providerOptions: { openai: { store: false } } };
}

/** Creates the AI SDK's client for a model. It opens no connection yet. */
export async function connectToModel(id: string, server: ModelServer) {
  const { name } = parseModelId(id);
  const { load, loadResponses } = providerOf(id);
  const baseURL = toBaseUrl(id, modelAddress(id, server));
  const key = apiKeyFor(id, baseURL, server);
  const settings = { baseURL, apiKey: key.apiKey, fetch: post };
  const client = await load(name, settings);
  const responsesClient = await loadResponses?.(name, settings);
  let usesResponses = false;

  /** Uses the provider's default API, until the server says that the model needs the Responses API. */
  const generate: LanguageModelV3['doGenerate'] = async (options) => {
    if (responsesClient && usesResponses) return responsesClient.doGenerate(forResponsesApi(options));
    try {
      return await client.doGenerate(options);
    } catch (error) {
      if (!responsesClient || !needsResponsesApi(error)) throw error;
      usesResponses = true;
      return generate(options);
    }
  };
  return { generate, key };
}
