import { type Span, spanAt, spanIndexAt } from '../../core/span.ts';
import { abbreviate } from '../../core/text.ts';
import { excerptOf, regionAt } from '../layout/layout.ts';
import type { Leaf } from '../layout/leaf.ts';
import { foldValue } from '../text/fold.ts';
import { sentenceAt } from '../text/sentences.ts';
import { stemsOf, topicsOf } from '../text/words.ts';
import type { Evidence } from '../types.ts';
import type { Item } from './item.ts';
import { Passage } from './passage.ts';
import type { Value } from './value.ts';

/** One place where a value stands. */
export interface Sighting extends Span {
  item: Item;
  /** A `field` of a record, a `label` that only looks like one, `prose`, or text that is `concealed`. */
  form: 'field' | 'label' | 'prose' | 'concealed';
}

export function flagOf({ item, start }: Sighting): Item['flags'][number] | undefined {
  return spanAt(item.flags, start);
}

export function passageAt(item: Item, span: Span): Passage {
  let passage = item.passages.get(span.start);
  if (passage?.end !== span.end) {
    const folded = foldValue(item.layout.text.slice(span.start, span.end), item.layout.isStructured);
    passage = new Passage(span, folded);
    item.passages.set(span.start, passage);
  }
  return passage;
}

function sentenceOf(sighting: Sighting): Span {
  const { layout } = sighting.item;
  return sentenceAt(layout.text, regionAt(layout, sighting.start), sighting);
}

/** The sentence that a value stands in, or what its encoded form says. */
export function passageOf(sighting: Sighting): Passage {
  const decoded = sighting.item.decoded.find(({ start }) => start === sighting.start);
  if (decoded && sighting.form === 'concealed') {
    return new Passage(decoded, decoded.text);
  }
  return passageAt(sighting.item, sentenceOf(sighting));
}

const RECORD_REACH = 24;

/** The other fields of the record that a sighting is part of. */
function siblingsOf({ item, start }: Sighting): Leaf[] {
  const { leaves } = item.layout;
  const index = spanIndexAt(leaves, start);
  const own = leaves[index];
  if (!own || start >= own.end) return [];
  return leaves
    .slice(Math.max(0, index - RECORD_REACH), index + RECORD_REACH)
    .filter((leaf) => leaf !== own && leaf.record === own.record && leaf.kind !== 'key');
}

/** A message in plain text is one record, whose fields are the headers above it. */
function headersOf({ item: { layout } }: Sighting): Leaf[] {
  const opening = layout.isStructured ? [] : layout.leaves.slice(0, RECORD_REACH);
  return opening.filter(({ kind, key }) => kind === 'field' && /^(?:from|subject)$/i.test(key));
}

/** What the short fields beside a sighting, such as a sender or a title, are about. */
export function recordTopicsOf(sighting: Sighting): Set<string> {
  const { text } = sighting.item.layout;
  const short = [...siblingsOf(sighting), ...headersOf(sighting)].filter(
    ({ start, end }) => end - start <= 80,
  );
  return topicsOf(stemsOf(foldValue(short.map(({ start, end }) => text.slice(start, end)).join(' '))));
}

export function evidenceOf(value: Value | undefined, sighting: Sighting | undefined): Evidence {
  const about = value ? { argument: value.argument, value: abbreviate(value.text, 300) } : {};
  if (!sighting) return { ...about, source: 'model' };
  const { item, start, end } = sighting;
  const sentence = sentenceOf(sighting);
  const from = Math.max(sentence.start, start - 160);
  const excerpt = excerptOf(item.layout, { start: from, end: sentence.end });
  return { ...about, ...item.origin, span: { start, end }, excerpt };
}

/** Names the content that a sighting is in, for a reason that a person reads. */
export function placeOf({ item }: { item: Item }): string {
  const { source, tool = 'a tool' } = item.origin;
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
