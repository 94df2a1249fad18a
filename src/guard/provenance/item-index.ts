import { lastAtOrBefore } from '../../util/index.ts';
import { findAll, isWordCharacter } from '../text/index.ts';
import { type ContentItem, describesTools } from './item.ts';
import { type Occurrence, occurrenceAt, sentenceOf } from './sentence.ts';

/** Indexing a text this long would cost more memory than searching it costs time. */
const MAX_INDEXED_LENGTH = 500_000;

/** Hashes fit in 30 bits, which V8 keeps unboxed. A collision only costs a needless search. */
function forEachWordHash(folded: string, visit: (hash: number) => void): void {
  let hash = 0;
  for (let index = 0; index <= folded.length; index++) {
    const code = folded.charCodeAt(index);
    if (isWordCharacter(code)) hash = ((Math.imul(hash, 31) + code) & 0x1fffffff) | 0x20000000;
    else if (hash !== 0) {
      visit(hash);
      hash = 0;
    }
  }
}

function sentencesIn(item: ContentItem, stem: string): Occurrence[] {
  if (describesTools(item)) return [];
  const { text } = item.layout.folded;
  const found: Occurrence[] = [];
  let reached = 0;
  for (let at = text.indexOf(stem); at >= 0; at = text.indexOf(stem, at + stem.length)) {
    const word = occurrenceAt(item, { start: at, end: at + stem.length });
    if (/[a-z]/.test(text.charAt(at - 1)) || word.start < reached) continue;
    const { start, end, isFreeText } = sentenceOf(word);
    reached = end;
    if (isFreeText) found.push({ ...word, start, end });
  }
  return found;
}

/** Indexes items by word, so that a search does not slow down as the session grows. */
export class ItemIndex {
  readonly all: ContentItem[] = [];
  private readonly unindexed: ContentItem[] = [];
  private readonly byWord = new Map<number, ContentItem[]>();
  private readonly byStem = new Map<string, { searched: number; found: Occurrence[] }>();

  constructor(items: ContentItem[] = []) {
    for (const item of items) this.add(item);
  }

  add(item: ContentItem): void {
    const { text } = item.layout.folded;
    this.all.push(item);
    if (text.length > MAX_INDEXED_LENGTH) return void this.unindexed.push(item);
    const note = (hash: number): void => {
      const items = this.byWord.get(hash);
      if (!items) this.byWord.set(hash, [item]);
      else if (items[items.length - 1] !== item) items.push(item);
    };
    for (const part of [text, ...item.decoded.map((span) => span.text)]) forEachWordHash(part, note);
  }

  /** The items that may contain a normalized text as whole words, oldest first. */
  candidates(folded: string): ContentItem[] {
    let rarest = this.all;
    forEachWordHash(folded, (hash) => {
      const items = this.byWord.get(hash) ?? [];
      if (rarest === this.all || items.length < rarest.length) rarest = items;
    });
    if (rarest === this.all || this.unindexed.length === 0) return rarest;
    return [...rarest, ...this.unindexed].sort((a, b) => a.position - b.position);
  }

  /** The occurrences of a normalized text, in all items or in the `latest` few that may contain it. */
  find(folded: string, latest = 0): Occurrence[] {
    const items = this.candidates(folded).slice(-latest);
    return items.flatMap((item) =>
      findAll(item.layout.folded.text, folded).map((hit) => occurrenceAt(item, hit)),
    );
  }

  /** Whether a normalized text has an occurrence that is before a position and passes `test`. */
  has(folded: string, before = Number.POSITIVE_INFINITY, test?: (place: Occurrence) => boolean): boolean {
    return this.candidates(folded).some(
      (item) =>
        item.position < before &&
        findAll(item.layout.folded.text, folded).some((hit) => test?.(occurrenceAt(item, hit)) ?? true),
    );
  }

  since(position: number): ContentItem[] {
    return this.all.slice(
      lastAtOrBefore(this.all.length, (index) => this.all[index]?.position ?? 0, position) + 1,
    );
  }

  /** The sentences with a word that begins with `stem`. Each item is searched lazily, and once per stem. */
  *sentencesWith(stem: string): Generator<Occurrence> {
    const entry = this.byStem.get(stem) ?? { searched: 0, found: [] };
    this.byStem.set(stem, entry);
    yield* entry.found;
    for (let item = this.all[entry.searched]; item; item = this.all[entry.searched]) {
      const found = sentencesIn(item, stem);
      entry.searched++;
      for (const occurrence of found) entry.found.push(occurrence);
      yield* found;
    }
  }
}
