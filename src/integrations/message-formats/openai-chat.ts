import type { ToolCall } from '../../guard/index.ts';
import { isRecord } from '../../util/index.ts';
import { reasoningIn, textOfContent } from './common/content-parts.ts';
import { fieldTable, kindTable } from './common/fields.ts';
import type { MessageHistory } from './common/history.ts';
import { type JsonNode, nodeAt, nodesAt, textAt, toCallId } from './common/json-node.ts';
import { HISTORY_FIELDS } from './common/message-fields.ts';
import { COMMON_REQUEST_FIELDS } from './common/request-fields.ts';
import { PROVIDER_TOOLS, type ToolFormat } from './common/tools.ts';

/** `read` fields are read below. `documents` are untrusted content, which the guard inspects and may filter. */
export const CHAT_FIELDS = fieldTable(COMMON_REQUEST_FIELDS, {
  read: 'messages functions',
  documents: 'prompt',
});

export const CHAT_TOOLS: ToolFormat = {
  types: kindTable({ defined: 'function custom', provider: PROVIDER_TOOLS }),
  schemaKey: 'parameters',
  isNested: true,
};

/** Marks the call that came from a message's deprecated `function_call` field. */
export const LEGACY_CALL = Symbol('function_call');
export type ChatCall = JsonNode & { [LEGACY_CALL]?: true };

function callsIn(message: JsonNode): ChatCall[] {
  const calls = nodesAt(message, 'tool_calls');
  if (!message.function_call) return calls;
  return [...calls, { [LEGACY_CALL]: true, function: nodeAt(message, 'function_call') }];
}

function readCall(call: JsonNode): ToolCall {
  const { id: givenId, type, index: _index, ...fields } = call;
  const id = toCallId(givenId);
  // Clients would differ on which of the two to run, so the call gets no name and is denied.
  if (call.custom && call.function) return { id, tool: '' };
  if (isRecord(call.custom))
    return { id, tool: textAt(call.custom, 'name'), args: { input: call.custom.input } };
  if (!call.function && typeof type === 'string' && type !== 'function')
    return { id, tool: type, args: fields[type] ?? fields };
  const named = nodeAt(call, 'function');
  return { id, tool: textAt(named, 'name'), args: named.arguments };
}

function readAssistant(message: JsonNode, history: MessageHistory): void {
  const calls = callsIn(message);
  history.addText('reasoning', reasoningIn(message, calls.length > 0));
  history.addAssistantContent(message.content);
  for (const call of calls) history.addFields(call, HISTORY_FIELDS.call);
  for (const call of calls) history.addCall(readCall(call));
  if (calls.length === 0) history.addText('answer', textOfContent(message.content));
}

function readMessage(message: JsonNode, history: MessageHistory): void {
  const { role, tool_call_id, name } = message;
  history.addFields(message, HISTORY_FIELDS.message);
  if (role === 'tool' || role === 'function') history.addResult(tool_call_id, message, 'content', name);
  else if (role === 'assistant') readAssistant(message, history);
  else history.addMessage(role, message, 'content');
}

function readRequest(request: JsonNode, history: MessageHistory): void {
  const legacyTools = nodesAt(request, 'functions').map((tool) => ({ type: 'function', function: tool }));
  history.addFields(request, CHAT_FIELDS);
  history.addTools(CHAT_TOOLS, [...legacyTools, ...nodesAt(request, 'tools')]);
  for (const message of nodesAt(request, 'messages', { required: true })) readMessage(message, history);
}

const matches = ({ role }: JsonNode): boolean => role !== undefined;

export const chatFormat = { matches, readMessage, readRequest, callsIn, readCall };
