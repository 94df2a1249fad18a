import type { ToolDefinition } from '../../../guard/index.ts';
import { toJsonText } from '../../../util/index.ts';
import type { HistoryItem } from '../../message-formats/index.ts';
import type { GatewayConversation } from './conversation.ts';
import type { KeyedItem } from './history-keys.ts';

/** Reading even the shortest item takes about as long as inspecting this many characters. */
const ITEM_OVERHEAD = 400;

function sizeOf(item: HistoryItem): number {
  const value =
    item.kind === 'content' ? item.input.content : item.kind === 'call' ? item.call.args : item.text;
  return ITEM_OVERHEAD + (typeof value === 'string' ? value : toJsonText(value ?? null)).length;
}

/** How much of a request the conversation has yet to read, in characters. Without one, that is all of it. */
export function unreadSize(
  conversation: GatewayConversation | undefined,
  items: KeyedItem[],
  tools: ToolDefinition[],
): number {
  let size = !conversation || conversation.isNew ? JSON.stringify(tools).length : 0;
  for (const { key, item } of items) if (!conversation?.hasRead(key)) size += sizeOf(item);
  return size;
}
