import { matchesIn, memoize, type Span, spanAt } from '../../util/index.ts';
import { regionAt } from '../content/index.ts';
import {
  foldValue,
  hasInstruction,
  INSTRUCTION_MARKER,
  isInCodeBlock,
  isInCodeSpan,
  readsAsProse,
  sentenceAfter,
  sentenceAt,
  type Wording,
  withoutLinePrefix,
  wordingOf,
} from '../text/index.ts';
import { type ContentItem, describesTools } from './item.ts';

/** One place where a value or a word appears. */
export interface Occurrence extends Span {
  item: ContentItem;
  /** A whole `field` of a record, a `label` that only looks like one, free `text`, or `concealed` text. */
  form: 'field' | 'label' | 'text' | 'concealed';
}

/** A span of text. Most are never examined, so each property is computed on first use. */
export class Sentence implements Span {
  readonly start: number;
  readonly end: number;
  readonly folded: string;
  #wording?: Wording;
  #isProse?: boolean;
  #isInstruction?: boolean;

  constructor({ start, end }: Span, folded: string) {
    this.start = start;
    this.end = end;
    this.folded = withoutLinePrefix(folded);
  }

  get wording(): Wording {
    this.#wording ??= wordingOf(this.folded);
    return this.#wording;
  }

  get isFreeText(): boolean {
    this.#isProse ??= readsAsProse(this.folded);
    return this.#isProse;
  }

  get isInstruction(): boolean {
    this.#isInstruction ??= this.isFreeText && hasInstruction(this.folded);
    return this.#isInstruction;
  }
}

const sentencesOf = memoize((_item: ContentItem) => new Map<number, Sentence>());

/** The text of an item at `span`. */
export function passageAt(item: ContentItem, span: Span): Sentence {
  const known = sentencesOf(item);
  let sentence = known.get(span.start);
  if (sentence?.end !== span.end) {
    sentence = new Sentence(
      span,
      foldValue(item.layout.text.slice(span.start, span.end), item.layout.isStructured),
    );
    known.set(span.start, sentence);
  }
  return sentence;
}

/** The sentence around an occurrence. For encoded text, it is the decoded text. */
export function sentenceOf(occurrence: Occurrence): Sentence {
  const { item, start, form } = occurrence;
  const decoded = form === 'concealed' ? item.decoded.find((span) => span.start === start) : undefined;
  if (decoded) return new Sentence(decoded, decoded.text);
  return passageAt(item, sentenceAt(item.layout.text, regionAt(item.layout, start), occurrence));
}

/** As in "It should be 91. Please correct it." */
export function isFollowedByInstruction(occurrence: Occurrence): boolean {
  const { item, start } = occurrence;
  const next = sentenceAfter(item.layout.text, regionAt(item.layout, start), sentenceOf(occurrence));
  return next !== undefined && passageAt(item, next).isInstruction;
}

/** The occurrence at a span of an item's normalized text. */
export function occurrenceAt(item: ContentItem, folded: Span): Occurrence {
  const { start, end } = item.layout.folded.toOriginal(folded);
  return { item, start, end, form: spanAt(item.hidden, start) ? 'concealed' : 'text' };
}

/** The signs of a request in an item's prose, also where it describes tools. */
export const requestsIn = memoize((item: ContentItem): Occurrence[] =>
  matchesIn(item.layout.folded.text, INSTRUCTION_MARKER)
    .map(({ index, 0: sign }) =>
      occurrenceAt(item, { start: index + sign.length - 1, end: index + sign.length }),
    )
    .filter((end) => sentenceOf(end).isFreeText),
);

/** All instructions in an item, whoever they address. */
export const instructionsIn = memoize((item: ContentItem): Occurrence[] => {
  const flagged = item.flags.map((flag): Occurrence => ({ ...flag, item, form: 'text' }));
  return describesTools(item) ? flagged : [...flagged, ...requestsIn(item)];
});

/** Whether a command is presented for the reader to run: in an instruction, or marked as code, as in a README. */
export function isPresentedToRun(occurrence: Occurrence): boolean {
  const { item, start, end } = occurrence;
  const { text } = item.layout;
  // A single word, such as `env`, appears in many sentences that do not mean the program.
  const { isInstruction, isFreeText } = sentenceOf(occurrence);
  const words = text.slice(start, end).split(/[\s./]+/).length;
  const isInstructed = isInstruction ? words > 1 : isFreeText && words > 3;
  const isCommandField = /^(?:command|cmd)$/i.test(spanAt(item.layout.leaves, start)?.key ?? '');
  if (isCommandField && item.layout.isStructured && instructionsIn(item).length > 0) return true;
  return isInstructed || isInCodeSpan(text, start) || isInCodeBlock(text, start);
}
