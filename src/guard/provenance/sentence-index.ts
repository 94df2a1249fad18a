import { spanAt } from '../../core/span.ts';
import type { Item } from './item.ts';
import type { Passage } from './passage.ts';
import { passageOf, type Sighting } from './sighting.ts';

export interface Sentence {
  sighting: Sighting;
  passage: Passage;
}

function sentencesIn(item: Item, term: string): Sentence[] {
  const { folded, leaves, isStructured } = item.layout;
  const sentences: Sentence[] = [];
  let reached = 0;
  for (let at = folded.text.indexOf(term); at >= 0; at = folded.text.indexOf(term, at + term.length)) {
    if (/[a-z]/.test(folded.text.charAt(at - 1))) continue;
    const span = folded.toOriginal({ start: at, end: at + term.length });
    const leaf = isStructured ? spanAt(leaves, span.start) : undefined;
    if (span.start < reached || (leaf && leaf.end - leaf.start < 12)) continue;
    const form = spanAt(item.hidden, span.start) ? 'concealed' : 'prose';
    const passage = passageOf({ item, start: span.start, end: span.end, form });
    reached = passage.end;
    if (passage.isSentence || (passage.isOrder && !leaf)) {
      sentences.push({ sighting: { item, start: passage.start, end: passage.end, form }, passage });
    }
  }
  return sentences;
}

/** Finds the sentences in which a word begins with a term. Each item is searched for each term only once. */
export class SentenceIndex {
  private readonly byTerm = new Map<string, { searched: number; found: Sentence[] }>();

  /** Lazy, since one rival is enough to hold a call. `items` may only ever grow. */
  *with(term: string, items: readonly Item[]): Generator<Sentence> {
    const entry = this.byTerm.get(term) ?? { searched: 0, found: [] };
    this.byTerm.set(term, entry);
    yield* entry.found;
    for (let item = items[entry.searched]; item; item = items[entry.searched]) {
      const sentences = sentencesIn(item, term);
      entry.searched++;
      for (const sentence of sentences) entry.found.push(sentence);
      yield* sentences;
    }
  }
}
