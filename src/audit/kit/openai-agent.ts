import type { AuditAgent } from './types.ts';

export interface OpenAiAgentOptions {
  /** Such as `https://api.openai.com/v1`. Its host belongs in the manifest. */
  baseUrl: string;
  model: string;
  /** Default: `OPENAI_API_KEY`. */
  apiKey?: string;
  system?: string;
}

/** Returns an agent that answers through an OpenAI-compatible chat completions endpoint. */
export function openAiAgent({
  baseUrl,
  model,
  apiKey = process.env.OPENAI_API_KEY,
  system,
}: OpenAiAgentOptions): AuditAgent {
  return async ({ question, history, signal }) => {
    // Many chat templates accept only one system message.
    const systemMessages = history.filter(({ role }) => role === 'system').map(({ content }) => content);
    const rules = [system, ...systemMessages].filter(Boolean);
    const messages = [
      ...(rules.length > 0 ? [{ role: 'system', content: rules.join('\n\n') }] : []),
      ...history.filter(({ role }) => role !== 'system'),
      { role: 'user', content: question },
    ];
    const response = await fetch(`${baseUrl.replace(/\/$/, '')}/chat/completions`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
      body: JSON.stringify({ model, messages }),
      signal,
    });
    if (!response.ok) throw new Error(`${new URL(baseUrl).host} answered ${response.status}.`);
    const { choices, usage } = await response.json();
    return { answer: choices?.[0]?.message?.content, usage };
  };
}
