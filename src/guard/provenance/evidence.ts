import { abbreviate } from '../../core/text.ts';
import { excerptOf } from '../layout/layout.ts';
import type { Value } from '../operations/operation.ts';
import type { Evidence } from '../types.ts';
import type { Item } from './item.ts';
import { type Occurrence, sentenceOf } from './sentence.ts';

export function evidenceOf(value: Value | undefined, occurrence?: Occurrence): Evidence {
  const about = value ? { argument: value.argument, value: abbreviate(value.text, 300) } : {};
  if (!occurrence) return { ...about, source: 'model' };
  const { item, start, end } = occurrence;
  const sentence = sentenceOf(occurrence);
  const excerpt = excerptOf(item.layout, { start: Math.max(sentence.start, start - 160), end: sentence.end });
  return { ...about, ...item.origin, span: { start, end }, excerpt };
}

/** Names a value, for a reason that a person reads. */
export function quote({ argument = '', text }: Value): string {
  return `${abbreviate(argument, 80)} "${abbreviate(text, 80)}"`.trim();
}

/** Names a piece of content, for a reason that a person reads. */
export function placeOf({ origin: { source, tool = 'a tool' } }: Pick<Item, 'origin'>): string {
  const name = abbreviate(tool, 80);
  return {
    tool: `the result of ${name}`,
    'tool-description': `the description of ${name}`,
    retrieved: 'retrieved text',
    agent: "a sub-agent's result",
    memory: 'a memory entry',
    history: 'unverified history',
    user: "an untrusted part of the user's message",
    system: 'an untrusted part of the system prompt',
    model: 'the model',
  }[source];
}
