import type { LanguageModelV3 } from '@ai-sdk/provider';
import type { Environment } from '../../util/files/index.ts';
import { keysOf, MantletError, quoteLongIntegers, resolveName } from '../../util/index.ts';

type Load = (
  name: string,
  server: { baseURL: string; apiKey: string; fetch: typeof fetch },
) => Promise<LanguageModelV3>;

interface Provider {
  keyVariable: string;
  urlVariable: string;
  defaultUrl?: string;
  /** Its default address is a service that refuses requests with no key. */
  isHosted?: true;
  load: Load;
  /** OpenAI's Responses API, which some of its models need. */
  loadResponses?: Load;
}

const loadCompatible: Load = async (name, server) => {
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  return createOpenAICompatible({ ...server, name: 'compatible', supportsStructuredOutputs: true })(name);
};

/** Anthropic sends a call's arguments as JSON values and not as text, so the SDK would round their long integers. */
function keepingLongIntegers(post: typeof fetch): typeof fetch {
  return async (input, init) => {
    const response = await post(input, init);
    return response.status === 200
      ? new Response(quoteLongIntegers(await response.text()), response)
      : response;
  };
}

const PROVIDERS = {
  openai: {
    keyVariable: 'OPENAI_API_KEY',
    urlVariable: 'OPENAI_BASE_URL',
    defaultUrl: 'https://api.openai.com/v1',
    isHosted: true,
    load: async (name, server) => (await import('@ai-sdk/openai')).createOpenAI(server).chat(name),
    loadResponses: async (name, server) =>
      (await import('@ai-sdk/openai')).createOpenAI(server).responses(name),
  },
  anthropic: {
    keyVariable: 'ANTHROPIC_API_KEY',
    urlVariable: 'ANTHROPIC_BASE_URL',
    defaultUrl: 'https://api.anthropic.com/v1',
    isHosted: true,
    async load(name, server) {
      // Anthropic's own SDK takes its address without /v1.
      const baseURL = server.baseURL.replace(/(?:\/v1)?$/, '/v1');
      const fetch = keepingLongIntegers(server.fetch);
      return (await import('@ai-sdk/anthropic')).createAnthropic({ ...server, baseURL, fetch })(name);
    },
  },
  deepseek: {
    keyVariable: 'DEEPSEEK_API_KEY',
    urlVariable: 'DEEPSEEK_BASE_URL',
    defaultUrl: 'https://api.deepseek.com/v1',
    isHosted: true,
    load: async (name, server): Promise<LanguageModelV3> =>
      (await import('@ai-sdk/deepseek')).createDeepSeek(server)(name),
  },
  ollama: {
    keyVariable: 'OLLAMA_API_KEY',
    urlVariable: 'OLLAMA_BASE_URL',
    defaultUrl: 'http://127.0.0.1:11434/v1',
    load: loadCompatible,
  },
  'openai-compatible': {
    keyVariable: 'MANTLET_API_KEY',
    urlVariable: 'MANTLET_BASE_URL',
    load: loadCompatible,
  },
} satisfies Record<string, Provider>;

/** Splits `PROVIDER:NAME`. The name may hold colons of its own. */
export function parseModelId(id: string): { provider: keyof typeof PROVIDERS; name: string } {
  const [, provider, name] = /^([^:]+):\s*(\S.*)$/.exec(id.trim()) ?? [];
  if (provider && name) return { provider: resolveName('provider', provider, keysOf(PROVIDERS)), name };
  throw new MantletError(`Unknown model "${id}".`, {
    hint: `Write PROVIDER:NAME, with one of: ${keysOf(PROVIDERS).join(', ')}.`,
  });
}

export const providerOf = (id: string): Provider => PROVIDERS[parseModelId(id).provider];

export interface ModelServer {
  baseUrl?: string;
  environment: Environment;
  /** Only on a worker: the address variables of the command that queued the job, which also gave `baseUrl`. */
  senderAddresses?: Environment;
}

/** The address that the user named for a model, by flag or by variable. */
export function configuredAddress(
  id: string,
  { baseUrl, environment, senderAddresses }: ModelServer,
): string | undefined {
  const { urlVariable } = providerOf(id);
  return baseUrl ?? ((senderAddresses?.[urlVariable] ?? environment[urlVariable])?.trim() || undefined);
}

export function modelAddress(id: string, server: ModelServer): string | undefined {
  return configuredAddress(id, server) ?? providerOf(id).defaultUrl;
}

/** The variables that are set and name a provider's address. */
export function addressVariables(environment: Environment): Environment {
  const names = Object.values(PROVIDERS).map(({ urlVariable }) => urlVariable);
  const given = names.filter((name) => environment[name]?.trim());
  return Object.fromEntries(given.map((name) => [name, environment[name]]));
}
