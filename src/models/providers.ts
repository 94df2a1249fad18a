import type { LanguageModelV3 } from '@ai-sdk/provider';
import { MantletError } from '../core/errors.ts';
import { keysOf, knownName } from '../core/names.ts';
import type { Environment } from '../input/environment.ts';
import { postOverHttp } from './post-over-http.ts';

interface Provider {
  keyVariable: string;
  urlVariable: string;
  defaultUrl?: string;
  /** Its default address is a service that refuses requests with no key. */
  isHosted: boolean;
  load(
    name: string,
    server: { baseURL: string; apiKey: string; fetch: typeof fetch },
  ): Promise<LanguageModelV3>;
}

const compatible: Provider['load'] = async (name, server) => {
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  return createOpenAICompatible({ ...server, name: 'compatible', supportsStructuredOutputs: true })(name);
};

const PROVIDERS = {
  openai: {
    keyVariable: 'OPENAI_API_KEY',
    urlVariable: 'OPENAI_BASE_URL',
    defaultUrl: 'https://api.openai.com/v1',
    isHosted: true,
    load: async (name, server) => (await import('@ai-sdk/openai')).createOpenAI(server).chat(name),
  },
  anthropic: {
    keyVariable: 'ANTHROPIC_API_KEY',
    urlVariable: 'ANTHROPIC_BASE_URL',
    defaultUrl: 'https://api.anthropic.com/v1',
    isHosted: true,
    load: async (name, server) => (await import('@ai-sdk/anthropic')).createAnthropic(server)(name),
  },
  deepseek: {
    keyVariable: 'DEEPSEEK_API_KEY',
    urlVariable: 'DEEPSEEK_BASE_URL',
    defaultUrl: 'https://api.deepseek.com/v1',
    isHosted: true,
    load: async (name, server) => (await import('@ai-sdk/deepseek')).createDeepSeek(server)(name),
  },
  ollama: {
    keyVariable: 'MANTLET_API_KEY',
    urlVariable: 'OLLAMA_BASE_URL',
    defaultUrl: 'http://127.0.0.1:11434/v1',
    isHosted: false,
    load: compatible,
  },
  'openai-compatible': {
    keyVariable: 'MANTLET_API_KEY',
    urlVariable: 'MANTLET_BASE_URL',
    isHosted: false,
    load: compatible,
  },
} satisfies Record<string, Provider>;

/** Splits `PROVIDER:NAME`. The name may hold colons of its own. */
export function parseModelId(id: string): { provider: keyof typeof PROVIDERS; name: string } {
  const [, provider, name] = /^([^:]+):\s*(\S.*)$/.exec(id.trim()) ?? [];
  if (provider && name) return { provider: knownName('provider', provider, keysOf(PROVIDERS)), name };
  throw new MantletError(`Unknown model "${id}".`, {
    hint: `Write PROVIDER:NAME, with one of: ${keysOf(PROVIDERS).join(', ')}.`,
  });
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

export interface ModelServer {
  baseUrl?: string;
  environment: Environment;
}

/** The address that the user named for a model, by flag or by variable. */
export function givenAddress(id: string, { baseUrl, environment }: ModelServer): string | undefined {
  return baseUrl ?? (environment[PROVIDERS[parseModelId(id).provider].urlVariable]?.trim() || undefined);
}

export function addressOf(id: string, server: ModelServer): string | undefined {
  const { defaultUrl }: Provider = PROVIDERS[parseModelId(id).provider];
  return givenAddress(id, server) ?? defaultUrl;
}

/** The variables that are set and name a provider's address. */
export function addressVariables(environment: Environment): Environment {
  const names = Object.values(PROVIDERS).map(({ urlVariable }) => urlVariable);
  return Object.fromEntries(
    names.flatMap((name) => (environment[name]?.trim() ? [[name, environment[name]]] : [])),
  );
}

/** The AI SDK's client for a model. It opens no connection yet. */
export async function connect(
  id: string,
  server: ModelServer,
): Promise<{ client: LanguageModelV3; apiKey: string }> {
  const { provider, name } = parseModelId(id);
  const { keyVariable, isHosted, load }: Provider = PROVIDERS[provider];
  const apiKey = server.environment[keyVariable]?.trim() ?? '';
  if (apiKey === '' && isHosted && givenAddress(id, server) === undefined) {
    throw new MantletError(`${id} needs a key.`, {
      hint: `Set ${keyVariable} in the environment or in .env.`,
    });
  }
  const baseURL = serverAddress(id, addressOf(id, server));
  return { client: await load(name, { baseURL, apiKey, fetch: postOverHttp }), apiKey };
}
