import type { LanguageModel } from 'ai';
import { MantletError } from '../core/errors.ts';
import { importOptional } from '../core/optional-import.ts';

const OLLAMA_URL = 'http://127.0.0.1:11434/v1';

/** The model that `PROVIDER:NAME` stands for. */
export async function languageModel(
  id: string,
  server: { baseUrl?: string; apiKey?: string },
): Promise<LanguageModel> {
  const [, provider, name] = /^(ollama|openai[-_]compatible):(.+)$/.exec(id) ?? [];
  if (!provider || !name) {
    throw new MantletError(`Unknown model "${id}".`, {
      hint: 'Write ollama:NAME, or openai-compatible:NAME with --base-url.',
    });
  }
  const baseURL = server.baseUrl ?? (provider === 'ollama' ? OLLAMA_URL : '');
  if (!/^https?:\/\//.test(baseURL) || !URL.canParse(baseURL)) {
    throw new MantletError(`${id} needs the address of its server.`, {
      hint: 'Give one such as --base-url http://127.0.0.1:8080/v1.',
    });
  }
  const [{ createOpenAICompatible }] = await importOptional('ai@6 @ai-sdk/openai-compatible@2', () =>
    Promise.all([import('@ai-sdk/openai-compatible'), import('ai')]),
  );
  return createOpenAICompatible({
    name: provider,
    baseURL,
    apiKey: server.apiKey,
    supportsStructuredOutputs: true,
  })(name);
}
