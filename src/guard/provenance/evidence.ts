import { abbreviate, type Span } from '../../util/index.ts';
import type { Value } from '../call/index.ts';
import { excerptOf, type Source } from '../content/index.ts';
import type { ContentItem } from './item.ts';
import { type Occurrence, sentenceOf } from './sentence.ts';

/** Where a value in a held call came from. */
export interface Evidence {
  /** A path into the arguments, such as `to[0]`. Absent when the objection is to the action itself. */
  argument?: string;
  value?: string;
  /** `model` when the value appears in nothing that the guard has read. */
  source: Source | 'tool-description' | 'model';
  tool?: string;
  callId?: string;
  span?: Span;
  /** The sentence around the span. This is untrusted text: show it to people, not to the agent. */
  excerpt?: string;
}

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
export function describeSource({ origin: { source, tool = 'a tool' } }: Pick<ContentItem, 'origin'>): string {
  const name = abbreviate(tool, 80);
  return {
    tool: `the result of ${name}`,
    'tool-description': `the description of ${name}`,
    retrieved: 'a retrieved document',
    agent: "a sub-agent's result",
    memory: 'a memory entry',
    history: 'unverified history',
    user: "an untrusted part of the user's message",
    system: 'an untrusted part of the system prompt',
    model: 'the model',
  }[source];
}
