import type { AgentInputItem, ModelRequest, protocol } from '@openai/agents';
import type { ToolCall } from '../../guard/index.ts';
import { HELD_NOTICE } from '../../sessions/index.ts';
import { isRecord, recordOrEmpty } from '../../util/index.ts';
import { KeyedHistory } from '../frameworks/index.ts';
import { type JsonNode, responsesFormat, textOfContent, unseenInOptions } from '../message-formats/index.ts';

const SDK_REFUSAL = 'Tool execution was not approved.';
const TRANSFER_RESULT = /^\{"assistant":"[\w .-]{0,80}"\}$/;

export const qualifiedName = ({ name, namespace }: { name: string; namespace?: string }): string =>
  namespace && namespace !== name ? `${namespace}.${name}` : name;

export const isHostedShell = (tool: ModelRequest['tools'][number]): boolean =>
  tool.type === 'shell' && (tool.environment?.type ?? 'local') !== 'local';

/** A call that the application runs. The SDK's items are those of the Responses API, with other names for some fields. */
export function callIn(item: AgentInputItem): (ToolCall & { id: string }) | undefined {
  if (item.type === 'function_call')
    return { id: item.callId, tool: qualifiedName(item), args: item.arguments };
  if (item.type !== 'shell_call' && item.type !== 'apply_patch_call' && item.type !== 'computer_call')
    return undefined;
  const { callId, providerData: _providerData, ...fields } = item;
  return { ...responsesFormat.readCall(fields), id: callId };
}

/** The SDK gives a file's address under the same key as its bytes, so the shared reader cannot tell that it is fetched. */
function hasFetchedPart(parts: unknown): boolean {
  return [parts].flat().some((part) => {
    const { image, file, audio } = recordOrEmpty(part);
    const source = image ?? file ?? audio;
    return isRecord(source) ? !('data' in source) : /^https?:/i.test(String(source));
  });
}

function addResult(history: KeyedHistory, item: protocol.FunctionCallResultItem): void {
  const { callId, output } = item;
  const [parent, key]: [JsonNode, string] =
    isRecord(output) && output.type === 'text' ? [output, 'text'] : [item, 'output'];
  // A hand-off only names the next agent.
  if (item.name.startsWith('transfer_to_') && TRANSFER_RESULT.test(String(parent[key]))) return;
  if (parent[key] === SDK_REFUSAL) history.addResult(callId, { output: HELD_NOTICE }, 'output');
  else if (isRecord(output) && output.type !== 'text')
    history.addResult(callId, { output: [output] }, 'output');
  else history.addResult(callId, parent, key, qualifiedName(item));
}

function addShellResult(history: KeyedHistory, { callId, output }: protocol.ShellCallResultItem): void {
  for (const result of output) {
    if (result.stdout !== '' || result.stderr === '') history.addResult(callId, result, 'stdout', 'shell');
    if (result.stderr !== '') history.addResult(callId, result, 'stderr', 'shell');
  }
}

function addItem(history: KeyedHistory, item: AgentInputItem, { hasCalls }: { hasCalls: boolean }): void {
  const { content, output } = item as JsonNode;
  if (hasFetchedPart(content ?? output))
    history.add({ kind: 'unseen', text: 'a message has an attachment that the provider fetches or keeps' });
  const call = callIn(item);
  if (call) history.addCall(call);
  else if ('role' in item && item.role === 'assistant') {
    const parts: JsonNode[] = Array.isArray(item.content) ? item.content : [];
    const cites = parts.some(
      ({ providerData }) => [recordOrEmpty(providerData).annotations ?? []].flat().length > 0,
    );
    if (cites) history.add({ kind: 'unseen', text: 'the model cited a source that the provider gave it' });
    history.addText(hasCalls ? 'reasoning' : 'answer', textOfContent(item.content));
  } else if ('role' in item) history.addMessage(item.role, item, 'content');
  else if (item.type === 'reasoning') history.addText('reasoning', textOfContent(item.content));
  else if (item.type === 'function_call_result') addResult(history, item);
  else if (item.type === 'apply_patch_call_output') history.addResult(item.callId, item, 'output');
  else if (item.type === 'computer_call_result')
    history.addResult(item.callId, { output: [item.output] }, 'output');
  else if (item.type === 'shell_call_output') addShellResult(history, item);
  // A tool search only finds the agent's own tools.
  else if (item.type !== 'tool_search_call' && item.type !== 'tool_search_output')
    addProviderItem(history, item);
}

/** A provider shows only some of what its tool gave the model, so the rest is unseen content. */
function addProviderItem(history: KeyedHistory, item: JsonNode): void {
  const type = String(recordOrEmpty(item.providerData).type ?? item.name ?? item.type).slice(0, 80);
  if (type.startsWith('image_generation')) return;
  history.addRetrieved(item.output ?? '', `${type}, an item that the provider made`);
}

/** Reads the items, and writes what the guard changes into them. */
export function readItems(items: AgentInputItem[], instructions?: string): KeyedHistory {
  const history = new KeyedHistory();
  history.addInstructions({ content: instructions });
  // Text that comes before a call of the same reply is not an answer.
  const endsInCall = (index: number): boolean => {
    const next = items[index + 1];
    const isSameReply = next?.type === 'reasoning' || (next && 'role' in next && next.role === 'assistant');
    return isSameReply ? endsInCall(index + 1) : next !== undefined && callIn(next) !== undefined;
  };
  for (const [index, item] of items.entries()) addItem(history, item, { hasCalls: endsInCall(index) });
  return history;
}

export function noticeAsResult({ id }: ToolCall, notice: string): KeyedHistory {
  const history = new KeyedHistory();
  history.addResult(id, { notice }, 'notice');
  return history;
}

/** The ways in which a request has the provider add content that no reply shows. */
export function unseenInRequest({
  previousResponseId,
  conversationId,
  prompt,
  tools,
  modelSettings,
}: ModelRequest) {
  const history = new KeyedHistory();
  const unseen = (text: string) => history.add({ kind: 'unseen', text });
  if (previousResponseId || conversationId) unseen('the provider keeps earlier messages');
  if (prompt) unseen('the provider keeps the prompt');
  for (const tool of tools) {
    if (tool.type === 'hosted_tool' && tool.providerData?.type === 'mcp')
      unseen("the provider gives the model an MCP server's list of tools");
    if (isHostedShell(tool)) unseen('the provider runs a shell');
  }
  for (const item of unseenInOptions({ providerData: modelSettings.providerData })) history.add(item);
  return history;
}
