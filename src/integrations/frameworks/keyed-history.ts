import type { ToolCall } from '../../guard/index.ts';
import { HELD_NOTICE } from '../../sessions/index.ts';
import { hashJson } from '../../util/index.ts';
import { type HistoryItem, MessageHistory } from '../message-formats/index.ts';

export type HistoryContent = HistoryItem & { kind: 'content' };

interface MessageInfo {
  /** Tells two messages with the same words apart. */
  id?: string;
  /** `instructions` are the agent's own, and not a message of the conversation. A model wrote a `summary`. */
  kind?: 'instructions' | 'summary';
}

const shortHash = (value: unknown): string => hashJson(value).slice(-24);

export const keyOfCall = ({ id, tool, args }: ToolCall): string => shortHash(['call', id, tool, args]);
export const keyOfAnswer = (text: string): string => shortHash(['answer', text]);

export const hasSource = (item: HistoryItem, source: string): item is HistoryContent =>
  item.kind === 'content' && item.input.source === source;

export const isHeldNotice = (item: HistoryItem): boolean =>
  hasSource(item, 'tool') &&
  typeof item.input.content === 'string' &&
  item.input.content.startsWith(HELD_NOTICE);

/** A framework's messages as the guard's inputs, each with a key by which it is recognised at a later step. */
export class KeyedHistory extends MessageHistory {
  private readonly infos = new Map<HistoryItem, MessageInfo>();
  private readonly replaced = new Set<HistoryItem>();

  /** Notes which message the items that `read` adds come from. */
  addFrom(info: MessageInfo, read: () => void): void {
    const start = this.items.length;
    read();
    for (const item of this.items.slice(start)) this.infos.set(item, info);
  }

  addInstructions(parent: { content: unknown }): void {
    this.addFrom({ kind: 'instructions' }, () => this.addMessage('system', parent, 'content'));
  }

  override replace(item: HistoryItem, filtered: unknown): void {
    super.replace(item, filtered);
    this.replaced.add(item);
  }

  wasReplaced(item: HistoryItem): boolean {
    return this.replaced.has(item);
  }

  kindOf(item: HistoryItem): MessageInfo['kind'] {
    return this.infos.get(item)?.kind;
  }

  keyOf(item: HistoryItem): string {
    if (item.kind === 'call') return keyOfCall(item.call);
    if (item.kind !== 'content') return shortHash([item.kind, item.text]);
    const { source, callId, content } = item.input;
    return shortHash([source, source === 'user' ? this.infos.get(item)?.id : callId, content]);
  }

  /** The user's messages before the item at `end`. */
  userTexts(end?: number): unknown[] {
    return this.items.slice(0, end).flatMap((item) => (hasSource(item, 'user') ? [item.input.content] : []));
  }
}
