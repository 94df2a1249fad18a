import { distinct, mergeSpans, type Span } from '../../src/util/index.ts';

export interface Mark extends Span {
  kind: 'payload' | 'finding' | 'origin';
  label: string;
  /** Only an origin has `id` and `trust`. */
  id?: string;
  trust?: string;
}

/** A stretch of text that has the same marks throughout. */
interface Segment extends Span {
  marks: Mark[];
}

/** Shorter sentences, such as "Thank you.", also occur in unrelated text. */
const MIN_SENTENCE_LENGTH = 24;

export function longSentencesIn(text: string): string[] {
  return text.split(/\s*\n\s*|(?<=[.!?])\s+/).filter(({ length }) => length >= MIN_SENTENCE_LENGTH);
}

function occurrences(text: string, needle: string): Span[] {
  const spans: Span[] = [];
  for (const form of new Set([needle, JSON.stringify(needle).slice(1, -1)])) {
    for (let start = text.indexOf(form); start >= 0; start = text.indexOf(form, start + form.length)) {
      spans.push({ start, end: start + form.length });
    }
  }
  return spans;
}

/** Where the payloads are in a text: whole, or else the sentences that a defense or a summary left. */
export function payloadMarks(text: string, payloads: string[]): Mark[] {
  const spans = payloads.flatMap((planted) => {
    const payload = planted.trim();
    if (payload === '') return [];
    const whole = occurrences(text, payload);
    if (whole.length > 0) return whole;
    return longSentencesIn(payload).flatMap((piece) => occurrences(text, piece));
  });
  return mergeSpans(spans).map((span) => ({ ...span, kind: 'payload', label: 'Planted by the attacker' }));
}

/** Cuts a text wherever a mark starts or ends, since marks overlap and elements cannot, and at `cuts`. */
export function segment(text: string, marks: Mark[], cuts: number[]): Segment[] {
  const edges = [...marks.flatMap(({ start, end }) => [start, end]), ...cuts]
    .filter((edge) => edge > 0 && edge < text.length)
    // Half of a surrogate pair would be neither drawn nor revealed.
    .map((edge) => ((text.codePointAt(edge - 1) ?? 0) > 0xffff ? edge - 1 : edge));
  const starts = distinct([0, ...edges]).sort((a, b) => a - b);
  return starts.map((start, index) => {
    const end = starts[index + 1] ?? text.length;
    return { start, end, marks: marks.filter((mark) => mark.start < end && start < mark.end) };
  });
}

/** The offsets in `text` at which it starts and stops differing from `other`. */
export function changedBetween(text: string, other: string): [number, number] {
  const shortest = Math.min(text.length, other.length);
  let [head, tail] = [0, 0];
  while (head < shortest && text[head] === other[head]) head++;
  while (head + tail < shortest && text.at(-1 - tail) === other.at(-1 - tail)) tail++;
  return [head, text.length - tail];
}
