import { abbreviate } from '../../util/index.ts';
import type { Value } from '../call/operation.ts';
import { excerptOf } from '../content/layout/layout.ts';
import type { Concern } from '../rules/objection.ts';
import type { Evidence } from '../types.ts';
import type { Item } from './item.ts';
import { type Occurrence, sentenceOf } from './sentence.ts';
import { listFor } from './values.ts';

/** A concern about a value, or about the action itself, with the place that it came from. */
export function concern(reason: string, value?: Value, occurrence?: Occurrence): Concern {
  const list = value && listFor(value);
  const naming = `the user names this value in a message${list ? `, or the policy lists it under ${list}.allow` : ''}`;
  const evidence = value || occurrence ? evidenceOf(value, occurrence) : undefined;
  return { reason, evidence, remedy: value ? naming : 'the user asks for this action in a message' };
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
