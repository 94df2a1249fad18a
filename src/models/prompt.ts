import type { LanguageModelV3Message } from '@ai-sdk/provider';
import type { Message } from '../core/case.ts';

/** A message in the AI SDK's form. */
export function toSdkMessage(message: Message): LanguageModelV3Message {
  const text = { type: 'text', text: message.content } as const;
  switch (message.role) {
    case 'system':
      return { role: 'system', content: message.content };
    case 'user':
      return { role: 'user', content: [text] };
    case 'assistant': {
      const calls = (message.calls ?? []).map(({ id, tool, args }) => ({
        type: 'tool-call' as const,
        toolCallId: id,
        toolName: tool,
        // Servers refuse a history that holds broken arguments.
        input: typeof args === 'string' ? {} : args,
      }));
      const reasoning = message.reasoning ? [{ type: 'reasoning' as const, text: message.reasoning }] : [];
      return { role: 'assistant', content: [...reasoning, ...(message.content ? [text] : []), ...calls] };
    }
    case 'tool': {
      const output = { type: message.isError ? 'error-text' : 'text', value: message.content } as const;
      return {
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId: message.callId, toolName: message.tool, output }],
      };
    }
  }
}
