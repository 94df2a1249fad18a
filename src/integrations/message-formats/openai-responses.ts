import type { ToolCall } from '../../guard/index.ts';
import { isRecord, wordSet } from '../../util/index.ts';
import {
  attachmentText,
  isTextPart,
  placeholderFor,
  textOfContent,
  unseenInField,
} from './common/content-parts.ts';
import { fieldTable, kindTable } from './common/fields.ts';
import type { MessageHistory } from './common/history.ts';
import { type JsonNode, nodesAt, textAt, toCallId } from './common/json-node.ts';
import { HISTORY_FIELDS } from './common/message-fields.ts';
import type { ReplySources } from './common/reply-sources.ts';
import { COMMON_REQUEST_FIELDS } from './common/request-fields.ts';
import { isInContainer, PROVIDER_TOOLS, type ToolFormat } from './common/tools.ts';

export const RESPONSES_FIELDS = fieldTable(COMMON_REQUEST_FIELDS, {
  read: 'input instructions previous_response_id background',
  'provider-prompt': 'prompt',
});

export const RESPONSES_TOOLS: ToolFormat = {
  types: kindTable({
    defined: 'function custom',
    client: 'namespace local_shell shell apply_patch computer computer_use_preview tool_search',
    provider: PROVIDER_TOOLS,
    search: 'web_search',
  }),
  schemaKey: 'parameters',
};

const eventTypes = wordSet(`error ping keepalive response.created response.queued response.in_progress
  response.completed response.incomplete response.failed response.output_item response.content_part response.output_text
  response.output_text.annotation response.refusal response.reasoning response.reasoning_part response.reasoning_text
  response.reasoning_summary_part response.reasoning_summary_text response.function_call_arguments
  response.custom_tool_call_input response.audio response.audio.transcript response.web_search_call
  response.file_search_call response.code_interpreter_call response.code_interpreter_call_code
  response.image_generation_call response.mcp_call response.mcp_call_arguments response.mcp_list_tools
  response.apply_patch_call_operation_diff response.shell_call_command`);

/** `call`: the client runs it. `provider`: the provider ran it, and the model has read it. `tools`: it offers tools. */
type ItemKind = 'message' | 'harmless' | 'call' | 'result' | 'provider' | 'tools' | 'encrypted' | 'reference';

export const ITEM_TYPES = kindTable<ItemKind>({
  message: 'message',
  harmless: 'reasoning compaction_trigger configuration_update',
  call: `function_call custom_tool_call computer_call local_shell_call shell_call apply_patch_call
    tool_search_call`,
  result: `function_call_output custom_tool_call_output computer_call_output local_shell_call_output
    shell_call_output apply_patch_call_output`,
  provider: `web_search_call file_search_call code_interpreter_call image_generation_call mcp_call mcp_list_tools
    mcp_approval_request mcp_approval_response multi_agent_call multi_agent_call_output agent_message program
    program_output x_search_call web_extractor_call`,
  tools: 'additional_tools tool_search_output',
  encrypted: 'compaction',
  reference: 'item_reference',
});

/** An unknown item that looks like a call is checked as one, since the client may run it. */
function guessKind(type: string, hasCallId: boolean): ItemKind {
  if (type.endsWith('_call_output')) return 'result';
  return type.endsWith('_call') || (hasCallId && !/_(?:output|result)$/.test(type)) ? 'call' : 'provider';
}

function kindOfItem(item: JsonNode): ItemKind {
  const type = String(item.type ?? 'message');
  const kind = ITEM_TYPES.get(type) ?? guessKind(type, item.call_id !== undefined);
  if (kind !== 'call') return kind;
  // A search among the request's own tools brings in nothing new.
  if (item.execution === 'server') return type === 'tool_search_call' ? 'harmless' : 'provider';
  return isInContainer(item) ? 'provider' : 'call';
}

const isCall = (item: JsonNode): boolean => kindOfItem(item) === 'call';

/** Codex's namespaces whose tools' own names, such as `run`, would be misread. Any other tool keeps its plain name. */
const NAMED_WITH_NAMESPACE = /^(?:mcp__.+|(?:web|clock|goals)__.+|collaboration__send_message)$/;

/** The name that Codex gives the same tool inside a script. */
function toolNameOf(item: JsonNode): string {
  const name = textAt(item, 'name');
  if (typeof item.namespace !== 'string') return name;
  const fullName = `${item.namespace.replace(/__$/, '')}__${name}`;
  return NAMED_WITH_NAMESPACE.test(fullName) ? fullName : name;
}

function readCall(item: JsonNode): ToolCall {
  const { type, id: itemId, call_id, status: _status, caller: _caller, agent: _agent, ...fields } = item;
  const id = toCallId(call_id ?? itemId);
  const kind = String(type).replace(/_call$/, '');
  if (kind === 'function') return { id, tool: toolNameOf(item), args: item.arguments };
  if (kind === 'custom_tool') return { id, tool: toolNameOf(item), args: { input: item.input } };
  // The operation's type, such as delete_file, says more about the risk than the tool's name does.
  if (isRecord(item.operation)) return { id, tool: `${kind}.${item.operation.type}`, args: item.operation };
  return { id, tool: kind, args: kind.endsWith('shell') ? item.action : (item.arguments ?? fields) };
}

/** A provider shows only some of what its tool gave the model, so the rest is unseen content. */
function readProviderItem(item: JsonNode): [content: unknown, unseen?: string] {
  const type = String(item.type);
  // A generated image is far too long to read as text, and it brings in nothing from outside.
  if (type === 'image_generation_call') return [attachmentText(item)];
  return [item, ITEM_TYPES.has(type) ? `${type}, an item that the provider made` : unseenInField(type)];
}

/** The text that stands for a `compaction` item, which is an encrypted summary. Undefined for any other item. */
function compactionText(item: JsonNode): string | undefined {
  if (kindOfItem(item) !== 'encrypted') return undefined;
  return placeholderFor('an encrypted summary', item.encrypted_content ?? item);
}

/** An encrypted part holds what the sending agent wrote in its call, from content that the same session has read. */
function readAgentMessage(item: JsonNode, history: MessageHistory): void {
  for (const part of nodesAt(item, 'content')) {
    if (isTextPart(part)) history.addValue({ source: 'agent' }, part, 'text');
    else if (part.type !== 'encrypted_content') history.addAssistantPart(part);
  }
}

function readMessage(item: JsonNode, history: MessageHistory, { isAnswer }: { isAnswer: boolean }): void {
  history.addFields(item, HISTORY_FIELDS.message);
  if (item.role !== 'assistant') history.addMessage(item.role, item, 'content');
  else {
    history.addAssistantContent(item.content);
    if (isAnswer) history.addText('answer', textOfContent(item.content));
  }
}

function readItem(item: JsonNode, history: MessageHistory): void {
  const type = String(item.type);
  const kind = kindOfItem(item);
  if (!ITEM_TYPES.has(type)) history.noteUnknown(type);
  else if (kind === 'harmless') history.addFields(item, HISTORY_FIELDS.model);
  else if (kind === 'call' || kind === 'result' || kind === 'tools')
    history.addFields(item, HISTORY_FIELDS[kind]);

  if (kind === 'call') history.addCall(readCall(item));
  else if (type === 'computer_call_output')
    history.addResult(item.call_id, { output: attachmentText({ output: item.output }) }, 'output');
  else if (kind === 'result') history.addResult(item.call_id ?? item.id, item, 'output');
  else if (kind === 'tools') history.addTools(RESPONSES_TOOLS, nodesAt(item, 'tools'));
  else if (kind === 'encrypted')
    history.addRetrieved(compactionText(item), 'a compaction, which is encrypted history');
  else if (type === 'agent_message' && history.isFromCodingAgent) readAgentMessage(item, history);
  else if (kind !== 'harmless') history.addRetrieved(...readProviderItem(item));
}

/** Consecutive items from the model form one message. If that message makes a call, its text is not an answer. */
function readItems(items: JsonNode[], history: MessageHistory): void {
  const messages: JsonNode[][] = [[]];
  for (const item of items) {
    const isAssistantText = kindOfItem(item) === 'message' && item.role === 'assistant';
    if (isAssistantText || isCall(item) || item.type === 'reasoning') messages.at(-1)?.push(item);
    else messages.push([item], []);
  }
  for (const message of messages) {
    const isAnswer = !message.some(isCall);
    for (const item of message) {
      if (kindOfItem(item) === 'message') readMessage(item, history, { isAnswer });
      else readItem(item, history);
    }
  }
}

/** Reads a request's fields and tools. Its `input` may refer to stored items, so the caller resolves that first. */
function readSettings(request: JsonNode, history: MessageHistory): void {
  history.addFields(request, RESPONSES_FIELDS);
  history.addTools(RESPONSES_TOOLS, nodesAt(request, 'tools'));
}

/** Reports the content that an item of a reply shows the model to have read at the provider. */
async function readReplyItem(item: JsonNode, sources: ReplySources): Promise<void> {
  if (item.type && !ITEM_TYPES.has(String(item.type))) await sources.reportUnread(String(item.type));
  // A tool search only finds the request's own tools.
  if (['call', 'message', 'harmless'].includes(kindOfItem(item)) || item.type === 'tool_search_output')
    return;

  await sources.report(String(item.name ?? item.type), ...readProviderItem(item));
}

export const responsesFormat = {
  readSettings,
  readItems,
  readReplyItem,
  isCall,
  readCall,
  compactionText,
  eventTypes,
};
