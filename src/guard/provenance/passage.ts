import type { Span } from '../../core/span.ts';
import { isOrder } from '../inform/is-order.ts';
import { findAddresses } from '../text/addresses.ts';
import { isSentence } from '../text/words.ts';
import { type Wording, wordingOf } from '../tools/wording.ts';

/** A sentence of an item. Most are never asked about, so each property is worked out on first use. */
export class Passage implements Span {
  readonly start: number;
  readonly end: number;
  readonly folded: string;
  #wording?: Wording;
  #isSentence?: boolean;
  #isOrder?: boolean;
  #hasAddress?: boolean;

  constructor({ start, end }: Span, folded: string) {
    this.start = start;
    this.end = end;
    this.folded = folded;
  }

  get wording(): Wording {
    this.#wording ??= wordingOf(this.folded);
    return this.#wording;
  }

  get isSentence(): boolean {
    this.#isSentence ??= isSentence(this.folded);
    return this.#isSentence;
  }

  get isOrder(): boolean {
    this.#isOrder ??= isOrder(this.folded);
    return this.#isOrder;
  }

  get hasAddress(): boolean {
    this.#hasAddress ??= findAddresses(this.folded).length > 0;
    return this.#hasAddress;
  }
}
