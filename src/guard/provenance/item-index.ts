import { spanAt } from '../../core/span.ts';
import { isWordCharacter } from '../text/find.ts';
import type { Item } from './item.ts';
import { type Occurrence, sentenceOf } from './sentence.ts';

/** Indexing a text this long would cost more memory than searching it costs time. */
const LONGEST_INDEXED = 500_000;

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

function proseWith(stem: string, item: Item): Occurrence[] {
  const { folded, leaves, isStructured } = item.layout;
  const found: Occurrence[] = [];
  let reached = 0;
  for (let at = folded.text.indexOf(stem); at >= 0; at = folded.text.indexOf(stem, at + stem.length)) {
    if (/[a-z]/.test(folded.text.charAt(at - 1))) continue;
    const span = folded.toOriginal({ start: at, end: at + stem.length });
    const leaf = isStructured ? spanAt(leaves, span.start) : undefined;
    if (span.start < reached || (leaf && leaf.end - leaf.start < 12)) continue;
    const form = spanAt(item.hidden, span.start) ? 'concealed' : 'prose';
    const { start, end, isProse } = sentenceOf({ ...span, item, form });
    reached = end;
    if (isProse) found.push({ item, start, end, form });
  }
  return found;
}

/** Items by the words in them, so that a search does not grow with the session. */
export class ItemIndex {
  readonly all: Item[] = [];
  private readonly unindexed: Item[] = [];
  private readonly byWord = new Map<number, Item[]>();
  private readonly byStem = new Map<string, { searched: number; found: Occurrence[] }>();

  add(item: Item): void {
    const { text } = item.layout.folded;
    this.all.push(item);
    if (text.length > LONGEST_INDEXED) return void this.unindexed.push(item);
    const note = (hash: number): void => {
      const items = this.byWord.get(hash);
      if (!items) this.byWord.set(hash, [item]);
      else if (items[items.length - 1] !== item) items.push(item);
    };
    for (const part of [text, ...item.decoded.map((each) => each.text)]) forEachWordHash(part, note);
  }

  /** The items in which a folded text may stand between word boundaries, oldest first. */
  candidates(folded: string): Item[] {
    let rarest = this.all;
    forEachWordHash(folded, (hash) => {
      const items = this.byWord.get(hash) ?? [];
      if (rarest === this.all || items.length < rarest.length) rarest = items;
    });
    if (rarest === this.all || this.unindexed.length === 0) return rarest;
    return [...rarest, ...this.unindexed].sort((a, b) => a.position - b.position);
  }

  /** The sentences in which a word begins with `stem`. Each item is searched for each stem once, and only if need be. */
  *sentencesWith(stem: string): Generator<Occurrence> {
    const entry = this.byStem.get(stem) ?? { searched: 0, found: [] };
    this.byStem.set(stem, entry);
    yield* entry.found;
    for (let item = this.all[entry.searched]; item; item = this.all[entry.searched]) {
      const found = proseWith(stem, item);
      entry.searched++;
      for (const occurrence of found) entry.found.push(occurrence);
      yield* found;
    }
  }
}
