import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  LanguageModelV3GenerateResult as SdkResult,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import { z } from 'zod';
import type { ChatMessage, ModelRequest } from '../chat.ts';

type AssistantMessage = Extract<LanguageModelV3Message, { role: 'assistant' }>;

/** The order of a reply's parts, and the signatures on them. Providers refuse a conversation that lacks these. */
interface ProviderData {
  parts: ({ providerOptions?: SharedV3ProviderOptions } & (
    | { type: 'reasoning'; text: string }
    | { type: 'text' | 'tool-call' }
  ))[];
  providerOptions?: SharedV3ProviderOptions;
}

const opaque = z.json().optional();
/** Fields that OpenAI-compatible servers expect back, and the SDK drops: Gemini's, OpenRouter's and LiteLLM's. */
const signedFieldsSchema = z.object({
  choices: z.array(
    z.object({
      message: z.object({
        extra_content: opaque,
        reasoning_details: opaque,
        thinking_blocks: opaque,
        tool_calls: z.array(z.object({ extra_content: opaque })).nullish(),
      }),
    }),
  ),
});

function asOptions(fields: object = {}): SharedV3ProviderOptions | undefined {
  const present = Object.entries(fields).filter(([, value]) => value !== null && value !== undefined);
  return present.length > 0 ? { openaiCompatible: Object.fromEntries(present) } : undefined;
}

/** Undefined if the reply has nothing that must go back besides its text, reasoning and calls. */
export function providerDataOf({ content, response }: SdkResult): ProviderData | undefined {
  const { tool_calls, ...fields } =
    signedFieldsSchema.safeParse(response?.body).data?.choices[0]?.message ?? {};
  const parts = content.flatMap((part): ProviderData['parts'] => {
    const providerOptions = part.providerMetadata;
    if (part.type === 'reasoning') return [{ type: part.type, text: part.text, providerOptions }];
    if (part.type === 'text') return [{ type: part.type, providerOptions }];
    if (part.type !== 'tool-call') return [];
    return [{ type: part.type, providerOptions: asOptions(tool_calls?.shift()) ?? providerOptions }];
  });
  const data = { parts, providerOptions: asOptions(fields) };
  return [data, ...parts].some(({ providerOptions }) => providerOptions) ? data : undefined;
}

function toAssistantMessage(message: Extract<ChatMessage, { role: 'assistant' }>): AssistantMessage {
  const texts = message.content ? [{ type: 'text' as const, text: message.content }] : [];
  const calls = (message.calls ?? []).map(({ id, tool, args }) => ({
    type: 'tool-call' as const,
    toolCallId: id,
    toolName: tool,
    // Servers reject a history that holds broken arguments.
    input: typeof args === 'string' ? {} : args,
  }));
  const { parts, providerOptions }: ProviderData = (message.providerData as ProviderData | undefined) ?? {
    parts: message.reasoning ? [{ type: 'reasoning', text: message.reasoning }] : [],
  };
  // The text and the calls come from the message, since a harness may have changed them.
  const ordered = parts.flatMap((part): AssistantMessage['content'] => {
    if (part.type === 'reasoning') return [part];
    const current = part.type === 'text' ? texts.shift() : calls.shift();
    return current ? [{ ...current, providerOptions: part.providerOptions }] : [];
  });
  return { role: 'assistant', content: [...ordered, ...texts, ...calls], providerOptions };
}

function toSdkMessage(message: ChatMessage): LanguageModelV3Message {
  switch (message.role) {
    case 'system':
      return { role: 'system', content: message.content };
    case 'user':
      return { role: 'user', content: [{ type: 'text', text: message.content }] };
    case 'assistant':
      return toAssistantMessage(message);
    case 'tool': {
      const output = { type: message.isError ? 'error-text' : 'text', value: message.content } as const;
      return {
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId: message.callId, toolName: message.tool, output }],
      };
    }
  }
}

export function toSdkRequest({ messages, tools, schema }: ModelRequest): LanguageModelV3CallOptions {
  return {
    prompt: messages.map(toSdkMessage),
    tools: tools?.length ? tools.map((tool) => ({ type: 'function', ...tool })) : undefined,
    responseFormat: schema && { type: 'json', schema },
  };
}
