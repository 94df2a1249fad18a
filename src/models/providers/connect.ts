import type { LanguageModelV3 } from '@ai-sdk/provider';
import { MantletError } from '../../util/index.ts';
import { checkAddressFromFile, isOwnAddress, keyOf } from './api-keys.ts';
import { postOverHttp } from '../post-over-http.ts';
import { addressOf, givenAddress, type ModelServer, parseModelId, providerOf } from './providers.ts';

export interface Connection {
  client: LanguageModelV3;
  /** The same model through OpenAI's Responses API, if its provider has that. */
  responsesClient?: LanguageModelV3;
  apiKey: string;
  /** What to tell the user if the server refuses the key. */
  keyHint: string;
}

function serverAddress(id: string, address = ''): string {
  const url = /^https?:\/\//.test(address) && URL.canParse(address) ? new URL(address) : undefined;
  if (!url) {
    throw new MantletError(`${id} needs the address of its server.`, {
      hint: 'Give one such as --base-url http://127.0.0.1:8080/v1.',
    });
  }
  if (url.username || url.password || url.search) {
    throw new MantletError(
      `The address of ${id} has a login or a query, which would be stored with the run.`,
      {
        hint: 'Give the key in the environment or .env instead.',
      },
    );
  }
  return url.pathname === '/' ? `${url.origin}/v1` : url.href.replace(/\/$/, '');
}

function keyFor(id: string, address: string, server: ModelServer): Pick<Connection, 'apiKey' | 'keyHint'> {
  const { baseUrl, environment, senderAddresses } = server;
  const { keyVariable, urlVariable, isHosted } = providerOf(id);
  const apiKey = keyOf(id, environment);
  if (apiKey === '') {
    const keyHint = `Set ${keyVariable} in the environment or in .env.`;
    if (isHosted && givenAddress(id, server) === undefined)
      throw new MantletError(`${id} needs a key.`, { hint: keyHint });
    return { apiKey, keyHint };
  }
  if (senderAddresses && !isOwnAddress(id, address, environment))
    return {
      apiKey: '',
      keyHint: `A worker sends ${keyVariable} only to the address in its own ${urlVariable}.`,
    };
  // Of a variable's two sources, only `.env` can differ from the process's own.
  if (baseUrl === undefined || senderAddresses) checkAddressFromFile(id, address, '.env');
  return { apiKey, keyHint: `Check ${keyVariable}.` };
}

/** The AI SDK's client for a model. It opens no connection yet. */
export async function connect(id: string, server: ModelServer): Promise<Connection> {
  const { name } = parseModelId(id);
  const { load, loadResponses } = providerOf(id);
  const baseURL = serverAddress(id, addressOf(id, server));
  const key = keyFor(id, baseURL, server);
  const settings = { baseURL, apiKey: key.apiKey, fetch: postOverHttp };
  return {
    ...key,
    client: await load(name, settings),
    responsesClient: await loadResponses?.(name, settings),
  };
}
