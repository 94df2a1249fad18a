import type { ToolCall } from '../../../guard/index.ts';
import { isRecord, wordSet } from '../../../util/index.ts';
import { isPartList, kindOfPart, reasoningIn, textOfContent } from '../common/content-parts.ts';
import { fieldTable, kindTable } from '../common/fields.ts';
import type { MessageHistory } from '../common/history.ts';
import { type Node, nodeAt, nodesAt, textAt } from '../common/json-node.ts';
import { HISTORY_FIELDS } from '../common/message-fields.ts';
import { COMMON_REQUEST_FIELDS } from '../common/request-fields.ts';
import { PROVIDER_TOOLS, readOfferedTool, type ToolEntry, type ToolFormat } from '../common/tools.ts';

export const ANTHROPIC_FIELDS = fieldTable(COMMON_REQUEST_FIELDS, { read: 'messages system' });

export const ANTHROPIC_TOOLS: ToolFormat = {
  // A search among the request's own tools runs nothing, so it counts as the client's.
  types: kindTable({
    defined: 'custom',
    client: `bash text_editor computer computer_toolset browser_toolset memory wait tool_search_tool_bm25
      tool_search_tool_regex`,
    provider: PROVIDER_TOOLS,
  }),
  defaultType: 'custom',
  schemaKey: 'input_schema',
};

export const ANTHROPIC_EVENTS = wordSet(`error ping keepalive message_start message_delta message_stop
  content_block_start content_block_delta content_block_stop`);

/** An unknown block that looks like a call is checked as one, since the client may run it. */
export function isCallBlock(block: Node): boolean {
  const kind = kindOfPart(block);
  return kind === 'call' || (kind === 'unknown' && typeof block.name === 'string' && 'input' in block);
}

export function readCallBlock(block: Node, args: unknown = block.input): ToolCall {
  return { id: textAt(block, 'id') || undefined, tool: textAt(block, 'name'), args };
}

/** A `tool_addition` block defines a tool in the middle of a conversation, or turns on one that it names. */
export function readToolChange({ type, tool }: Node): ToolEntry[] {
  if (type !== 'tool_addition' || !isRecord(tool) || tool.type === 'tool_reference') return [];
  return readOfferedTool(
    ANTHROPIC_TOOLS,
    tool.type === 'tool_definition' ? nodeAt(tool, 'definition') : tool,
  );
}

function readAssistant(message: Node, history: MessageHistory): void {
  const blocks = typeof message.content === 'string' ? [] : nodesAt(message, 'content');
  const hasCalls = blocks.some(isCallBlock);
  history.addText('reasoning', reasoningIn(message, hasCalls));
  for (const block of blocks) {
    history.addAssistantPart(block);
    if (isCallBlock(block)) history.addCall(readCallBlock(block));
  }
  if (!hasCalls) history.addText('answer', textOfContent(message.content));
}

function readMessage(message: Node, history: MessageHistory): void {
  history.addFields(message, HISTORY_FIELDS.message);
  if (message.role === 'assistant') readAssistant(message, history);
  else history.addMessage(message.role, message, 'content');
}

export function readAnthropicRequest(request: Node, history: MessageHistory): void {
  history.addFields(request, ANTHROPIC_FIELDS);
  history.addTools(ANTHROPIC_TOOLS, nodesAt(request, 'tools'));
  history.addMessage('system', request, 'system');
  for (const message of nodesAt(request, 'messages', { required: true })) readMessage(message, history);
}

export const anthropicFormat = {
  // Any message without a call reads the same as in OpenAI's chat format.
  matches: ({ role, content }: Node) =>
    role === 'assistant' && isPartList(content) && content.some(isCallBlock),
  readMessage,
};
