import type { ToolCall } from '../../../guard/index.ts';
import { wordSet } from '../../../util/index.ts';
import { isPartList, kindOfPart, reasoningIn, textOfContent } from '../common/content-parts.ts';
import { fieldTable } from '../common/fields.ts';
import type { MessageHistory } from '../common/history.ts';
import { type JsonNode, nodesAt, textAt } from '../common/json-node.ts';
import { HISTORY_FIELDS } from '../common/message-fields.ts';
import { COMMON_REQUEST_FIELDS } from '../common/request-fields.ts';
import { ANTHROPIC_TOOLS } from './tools.ts';

export const ANTHROPIC_FIELDS = fieldTable(COMMON_REQUEST_FIELDS, { read: 'messages system' });

const eventTypes = wordSet(`error ping keepalive message_start message_delta message_stop
  content_block_start content_block_delta content_block_stop`);

/** An unknown block that looks like a call is checked as one, since the client may run it. */
function isCall(block: JsonNode): boolean {
  const kind = kindOfPart(block);
  return kind === 'call' || (kind === 'unknown' && typeof block.name === 'string' && 'input' in block);
}

function readCall(block: JsonNode, args: unknown = block.input): ToolCall {
  return { id: textAt(block, 'id') || undefined, tool: textAt(block, 'name'), args };
}

function readAssistant(message: JsonNode, history: MessageHistory): void {
  const blocks = typeof message.content === 'string' ? [] : nodesAt(message, 'content');
  const hasCalls = blocks.some(isCall);
  history.addText('reasoning', reasoningIn(message, hasCalls));
  for (const block of blocks) {
    history.addAssistantPart(block);
    if (isCall(block)) history.addCall(readCall(block));
  }
  if (!hasCalls) history.addText('answer', textOfContent(message.content));
}

function readMessage(message: JsonNode, history: MessageHistory): void {
  history.addFields(message, HISTORY_FIELDS.message);
  if (message.role === 'assistant') readAssistant(message, history);
  else history.addMessage(message.role, message, 'content');
}

function readRequest(request: JsonNode, history: MessageHistory): void {
  history.addFields(request, ANTHROPIC_FIELDS);
  history.addTools(ANTHROPIC_TOOLS, nodesAt(request, 'tools'));
  history.addMessage('system', request, 'system');
  for (const message of nodesAt(request, 'messages', { required: true })) readMessage(message, history);
}

/** Only a message with a call needs this reader. Any other reads the same in OpenAI's chat format. */
const matches = ({ role, content }: JsonNode) =>
  role === 'assistant' && isPartList(content) && content.some(isCall);

export const anthropicFormat = { matches, readMessage, readRequest, isCall, readCall, eventTypes };
