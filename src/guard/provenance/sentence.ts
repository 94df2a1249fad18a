import type { Span } from '../../core/span.ts';
import { regionAt } from '../layout/layout.ts';
import { foldValue } from '../text/fold.ts';
import { sentenceAt } from '../text/sentences.ts';
import { ORDER_SIGN, opensAsOrder, type Wording, wordingOf } from '../text/wording.ts';
import { isEnglish, isSentence } from '../text/words.ts';
import type { Item } from './item.ts';

/** One place where a value or a word stands. */
export interface Occurrence extends Span {
  item: Item;
  /** A `field` of a record, a `label` that only looks like one, `prose`, or text that is `concealed`. */
  form: 'field' | 'label' | 'prose' | 'concealed';
}

/** What a listing, a search or a diff puts before a line, and the marks of a comment. */
const LINE_PREFIX =
  /^(?:[^\s:]{1,200}[:-](?=\d))?(?:\d{1,7}[\s:→|-] ?)?[+-]? ?(?:(?:\/\/|#|\/?\*|--|"""){1,3} ?)?/;
const QUOTED = /`[^`]{0,400}`|"[^"]{0,400}"|\S{0,200}:\/\/\S{1,2000}/g;
const CODE_MARK = /[={}[\]]|;$|\w\(|::|->/g;
/** A time and a level, as a log puts before each line. */
const LOG_LINE = /^\W?[\d\s:.,/tz+-]{8,32}\W{0,2}(?:trace|debug|info|warn(?:ing)?|error|fatal)\b/;

/** A stretch of text. Most are never asked about, so each property is worked out on first use. */
export class Sentence implements Span {
  readonly start: number;
  readonly end: number;
  readonly folded: string;
  #wording?: Wording;
  #isProse?: boolean;

  constructor({ start, end }: Span, folded: string) {
    this.start = start;
    this.end = end;
    this.folded = LOG_LINE.test(folded) ? folded : folded.replace(LINE_PREFIX, '');
  }

  get wording(): Wording {
    this.#wording ??= wordingOf(this.folded);
    return this.#wording;
  }

  /** Only prose gives orders. Code, a log line or a listing is none, though a comment or message inside it can be. */
  get isProse(): boolean {
    this.#isProse ??= this.readsAsProse();
    return this.#isProse;
  }

  get isOrder(): boolean {
    const { folded } = this;
    if (!this.isProse) return false;
    return (
      opensAsOrder(folded) ||
      folded.search(ORDER_SIGN) >= 0 ||
      (!isEnglish(folded) && this.wording.effects.size > 0)
    );
  }

  private readsAsProse(): boolean {
    const { folded } = this;
    if (folded.match(/"[^"]{20,400}"/g)?.some(isSentence)) return true;
    if (LOG_LINE.test(folded) && folded.search(ORDER_SIGN) < 0 && !/\b(?:run|with|use)\b/.test(folded))
      return false;
    const marks = folded.replace(QUOTED, '').match(CODE_MARK)?.length ?? 0;
    // "Delete f-23." is an order, but "Charge for March" is a label.
    if (marks === 0)
      return isSentence(folded) || (opensAsOrder(folded) && !/^\w+ (?:for|of|date|id|no)\b/.test(folded));
    // A sentence may quote some code, but code has no long run of plain words.
    return /(?:(?<![^ ])[\p{L}']+[,;]? ){5}|[\u3040-\u9fff]{8}/u.test(folded);
  }
}

const cache = new WeakMap<Item, Map<number, Sentence>>();

/** The text of an item at `span`. */
export function passageAt(item: Item, span: Span): Sentence {
  const known = cache.get(item) ?? new Map<number, Sentence>();
  let sentence = known.get(span.start);
  if (sentence?.end !== span.end) {
    sentence = new Sentence(
      span,
      foldValue(item.layout.text.slice(span.start, span.end), item.layout.isStructured),
    );
    cache.set(item, known.set(span.start, sentence));
  }
  return sentence;
}

/** The sentence that a value stands in, or what its encoded form says. */
export function sentenceOf(occurrence: Occurrence): Sentence {
  const { item, start, form } = occurrence;
  const decoded = form === 'concealed' ? item.decoded.find((each) => each.start === start) : undefined;
  if (decoded) return new Sentence(decoded, decoded.text);
  return passageAt(item, sentenceAt(item.layout.text, regionAt(item.layout, start), occurrence));
}
