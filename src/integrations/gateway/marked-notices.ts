import { type NoticeSettings, withNoticeMark } from '../../sessions/index.ts';
import type { HistoryItem } from '../message-formats/index.ts';

/** In the Responses API, one reply is several answers in a row. Each counts as having the notice that any of them has. */
export function withMarkedNotices(items: HistoryItem[], notices: NoticeSettings): HistoryItem[] {
  const marked = [...items];
  for (let start = 0; start < items.length; start++) {
    const reply: string[] = [];
    for (let item = items[start]; item?.kind === 'answer'; item = items[start + reply.length])
      reply.push(item.text);
    if (reply.length === 0) continue;
    for (const [offset, text] of withNoticeMark(reply, notices).entries())
      if (text !== reply[offset]) marked[start + offset] = { kind: 'answer', text };
    start += reply.length;
  }
  return marked;
}
