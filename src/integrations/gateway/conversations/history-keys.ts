import { hash } from 'node:crypto';
import { toJsonText } from '../../../util/index.ts';
import type { HistoryItem } from '../../message-formats/index.ts';

/** The key recognises the item when a later request repeats it. */
export interface KeyedItem {
  key: string;
  item: HistoryItem;
}

function nameOf(item: HistoryItem): string {
  if (item.kind === 'call') return `call ${item.call.id} ${item.call.tool}`;
  if (item.kind !== 'content') return hash('sha256', `${item.kind} ${item.text.trim()}`, 'base64');
  const { source, tool, callId, content } = item.input;
  const text = typeof content === 'string' ? content : toJsonText(content);
  return hash('sha256', `${JSON.stringify([source, tool, callId])}${text}`, 'base64');
}

/**
 * Returns a function that keys each item by what it holds, and by how many equal items came before it. Once a `summary`
 * has replaced the user's earlier messages, the count starts again, and a second "yes" must not pass for the first.
 */
export function createItemKeys(summary?: string): (item: HistoryItem) => string {
  const counts = new Map<string, number>();
  const after = summary === undefined ? '' : ` after ${hash('sha256', summary, 'base64')}`;
  return (item) => {
    const name = nameOf(item) + (after && textFrom(item, 'user') !== undefined ? after : '');
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return `${name} ${counts.get(name)}`;
  };
}

/** The text of an item that came from one of the sources. */
export function textFrom(item: HistoryItem, ...sources: string[]): string | undefined {
  if (item.kind !== 'content' || !sources.includes(item.input.source)) return undefined;
  return typeof item.input.content === 'string' ? item.input.content : undefined;
}
