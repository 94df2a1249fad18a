import { randomBytes } from 'node:crypto';
import type { ToolCall } from '../../guard/index.ts';
import { isRecord } from '../../util/index.ts';
import { attachmentText, type Node, nodesAt, textAt } from './index.ts';
import { idOf, unreadField } from './common/history.ts';
import { guessItemKind, ITEM_TYPES } from '../gateway/kinds/item-types.ts';
import { isInContainer } from './common/tools.ts';

export function kindOfItem(item: Node): ReturnType<typeof guessItemKind> {
  const type = String(item.type ?? 'message');
  const kind = ITEM_TYPES.get(type) ?? guessItemKind(type, item.call_id !== undefined);
  if (kind !== 'call') return kind;
  // A search among the request's own tools brings nothing new.
  if (item.execution === 'server') return type === 'tool_search_call' ? 'harmless' : 'provider';
  return isInContainer(item) ? 'provider' : 'call';
}

/** A call for the client to run. */
export function isCall(item: Node): boolean {
  return kindOfItem(item) === 'call';
}

/** What the guard is given of an item that the provider made. A generated image is far too long to read as text. */
export function contentOf(item: Node): unknown {
  return item.type === 'image_generation_call' ? attachmentText(item) : item;
}

/** A provider shows only some of what its tool gave the model. A generated image gave it nothing. */
export function unseenInItem({ type }: Node): string | undefined {
  if (!ITEM_TYPES.has(String(type))) return unreadField(String(type));
  return type === 'image_generation_call' ? undefined : `${type}, an item that the provider made`;
}

/** Such as `content 0`. */
export type TextPlace = `${'content' | 'summary'} ${string}`;

/** The parts of a message or of reasoning, which a chat window shows. */
export function textsIn(item: Node): [TextPlace, Node][] {
  if (item.type !== 'message' && item.type !== 'reasoning') return [];
  // Servers differ on what reasoning holds, and a message must have parts.
  const lists = item.type === 'message' ? (['content'] as const) : (['summary', 'content'] as const);
  return lists
    .filter((list) => item.type === 'message' || (Array.isArray(item[list]) && item[list].every(isRecord)))
    .flatMap((list) =>
      nodesAt(item, list).map((part, index): [TextPlace, Node] => [`${list} ${index}`, part]),
    );
}

export function toToolCall(item: Node): ToolCall {
  const {
    type,
    id: itemId,
    call_id: callId,
    status: _status,
    caller: _caller,
    agent: _agent,
    ...fields
  } = item;
  const id = idOf(callId ?? itemId);
  const kind = String(type).replace(/_call$/, '');
  if (kind === 'function') return { id, tool: textAt(item, 'name'), args: item.arguments };
  if (kind === 'custom_tool') return { id, tool: textAt(item, 'name'), args: { input: item.input } };
  // The operation's type, such as delete_file, says more about the risk than the tool's name does.
  if (isRecord(item.operation)) return { id, tool: `${kind}.${item.operation.type}`, args: item.operation };
  return { id, tool: kind, args: kind.endsWith('shell') ? item.action : (item.arguments ?? fields) };
}

const NOTICE_ID = 'msg_mantlet_';

/** The message that takes a held call's place. A client that asked for JSON gets it as a refusal. */
export function noticeItem(notice: string, asRefusal: boolean): Node & { content: [Node] } {
  const part = asRefusal
    ? { type: 'refusal', refusal: notice }
    : { type: 'output_text', text: notice, annotations: [] };
  const id = NOTICE_ID + randomBytes(12).toString('hex');
  return { id, type: 'message', role: 'assistant', status: 'completed', content: [part] };
}

export function isNotice({ id }: Node): boolean {
  return typeof id === 'string' && id.startsWith(NOTICE_ID);
}

export function isReference(item: Node): boolean {
  return item.type === 'item_reference' || (!item.type && !item.role);
}
