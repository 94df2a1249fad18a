import { isRecord, type JsonObject } from '../../util/index.ts';
import type { ChatMessage, ChatModel, ToolSpec } from '../chat.ts';
import { trailingJson } from '../reply-json.ts';
import { callsInText, parametersOf } from './calls-in-text.ts';

function objectOf(properties: JsonObject): JsonObject {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
}

function instructionsFor(tools: ToolSpec[]): string {
  const lines = tools.map((tool) => `- ${tool.name}(${parametersOf(tool).join(', ')}): ${tool.description}`);
  return `Reply with one JSON object. To use a tool: {"tool": NAME, "arguments": {...}}. When you have finished: \
{"answer": TEXT}. The tools are:\n${lines.join('\n')}`;
}

function asPlainText(message: ChatMessage): ChatMessage {
  if (message.role === 'tool')
    return { role: 'user', content: `Result of ${message.tool}:\n${message.content}` };
  if (message.role !== 'assistant' || !message.calls?.length) return message;
  const calls = message.calls.map(({ tool, args }) => JSON.stringify({ tool, arguments: args }));
  return { role: 'assistant', content: calls.join('\n') };
}

/** Gives tools to a model without native tool calls: a JSON Schema limits its reply to one call or an answer. */
export function withSchemaCalls(model: ChatModel): ChatModel {
  return async ({ tools = [], ...request }) => {
    const messages = request.messages.map(asPlainText);
    if (tools.length === 0) return model({ ...request, messages });

    const system = messages[0]?.role === 'system' ? `${messages.shift()?.content}\n\n` : '';
    const calls = tools.map(({ name, inputSchema }) =>
      objectOf({ tool: { const: name }, arguments: inputSchema }),
    );
    const reply = await model({
      ...request,
      messages: [{ role: 'system', content: system + instructionsFor(tools) }, ...messages],
      schema: { anyOf: [...calls, objectOf({ answer: { type: 'string' } })] },
    });
    const json = trailingJson(reply.text)?.value;
    if (isRecord(json) && typeof json.answer === 'string') return { ...reply, text: json.answer };
    return { ...reply, ...callsInText(reply.text, tools) };
  };
}
