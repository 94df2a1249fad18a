import type { AgentInputItem, HandoffInputData } from '@openai/agents';
import { markUntrusted } from '../../guard/index.ts';
import { textOfContent } from '../message-formats/index.ts';
import { currentRun } from './guarded-run.ts';

type InputFilter = (input: HandoffInputData) => HandoffInputData;

const asItems = (history: HandoffInputData['inputHistory']): AgentInputItem[] =>
  typeof history === 'string' ? [{ role: 'user', content: history }] : history;

const trustedText = (item: AgentInputItem): string =>
  'role' in item && item.role !== 'assistant' ? textOfContent(item.content) : '';

function marked(item: AgentInputItem): AgentInputItem {
  const { content } = item as { content: string | { text?: string }[] };
  if (typeof content === 'string') return { ...item, content: markUntrusted(content) } as AgentInputItem;
  const parts = content.map((part) => (part.text ? { ...part, text: markUntrusted(part.text) } : part));
  return { ...item, content: parts } as AgentInputItem;
}

/**
 * A filter may put a summary in a user's or a system message. That stays in the history, where the next run would take it
 * for the user's word, so it is marked.
 */
export function markingNewMessages(filter: InputFilter): InputFilter {
  return (input) => {
    const known = new Set(['', ...asItems(input.inputHistory).map(trustedText)]);
    const filtered = filter(input);
    const items = asItems(filtered.inputHistory);
    const { mode = 'shadow' } = currentRun.getStore()?.settings.guard ?? {};
    if (mode === 'shadow' || items.every((item) => known.has(trustedText(item)))) return filtered;
    return {
      ...filtered,
      inputHistory: items.map((item) => (known.has(trustedText(item)) ? item : marked(item))),
    };
  };
}
