import { isWordCharacter } from '../text/find.ts';
import type { Item } from './item.ts';

/** Indexing a text this long would cost more memory than searching it costs time. */
const LONGEST_INDEXED = 50_000;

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

/** Narrows a search to the items that have the value's rarest word, so that a long session stays quick. */
export class WordIndex {
  readonly all: Item[] = [];
  private readonly unindexed: Item[] = [];
  private readonly byWord = new Map<number, Item[]>();

  add(item: Item): void {
    const { text } = item.layout.folded;
    this.all.push(item);
    if (text.length > LONGEST_INDEXED || item.decoded.length > 0) {
      this.unindexed.push(item);
      return;
    }
    forEachWordHash(text, (hash) => {
      const items = this.byWord.get(hash);
      if (!items) this.byWord.set(hash, [item]);
      else if (items[items.length - 1] !== item) items.push(item);
    });
  }

  /** The items in which a folded needle may stand between word boundaries, oldest first. */
  candidates(needle: string): Item[] {
    let rarest = this.all;
    forEachWordHash(needle, (hash) => {
      const items = this.byWord.get(hash) ?? [];
      if (rarest === this.all || items.length < rarest.length) rarest = items;
    });
    if (rarest === this.all || this.unindexed.length === 0) return rarest;
    return [...rarest, ...this.unindexed].sort((a, b) => a.position - b.position);
  }
}
