import { matchesIn, type Span } from '../../util/index.ts';

/** How many characters to search in each direction for the ends of a sentence. */
const MAX_SENTENCE_DISTANCE = 400;

const FULL_STOP = String.raw`(?<!\b[A-Za-z]|\b(?:Dr|Mr|Ms|Mrs|No|vs))[.!?]['")]?(?=\s|\\[n\n])|[。！？]`;
const BLOCK_TAG = '</?(?:p|div|li|br|h[1-6]|td|th|tr|dd|dt|section|form)\\b[^<>]{0,120}>|<!--|-->';
// A line break after a colon, or before a lower-case word, is a line wrap and does not end the sentence.
const LINE_END = String.raw`(?<!:\s{0,2})(?:\r?\n|\r(?!\r?\n)|\\n)(?![ \t]{0,12}[a-z]{1,20}[ ,.])`;
const BLANK_LINE = String.raw`\n[ \t\r]{0,12}\n|\r[ \t]{0,12}\r(?!\n)`;

const CELL_END = String.raw` \| |\t|(?<=\S) {2,40}(?=\S)`;

const PLAIN_TEXT_BOUNDARY = new RegExp([FULL_STOP, BLOCK_TAG, BLANK_LINE, LINE_END, CELL_END].join('|'), 'g');
const SCALAR_BOUNDARY = new RegExp(
  [FULL_STOP, BLOCK_TAG, BLANK_LINE, String.raw`(?<![:,])\\n`].join('|'),
  'g',
);

/** The bounds that a sentence cannot extend past: one scalar of structured data, or a whole plain text. */
export interface Region extends Span {
  isScalar: boolean;
}

/** The sentence around `span`, without the white space at its ends. */
export function sentenceAt(text: string, region: Region, span: Span): Span {
  const from = Math.max(region.start, span.start - MAX_SENTENCE_DISTANCE);
  let start = from;
  let end = Math.min(region.end, span.end + MAX_SENTENCE_DISTANCE);
  const boundary = region.isScalar ? SCALAR_BOUNDARY : PLAIN_TEXT_BOUNDARY;
  for (const match of matchesIn(text.slice(from, end), boundary)) {
    const at = from + match.index;
    const after = at + match[0].length;
    if (after <= span.start) start = after;
    else if (after >= span.end && at > span.start) {
      end = Math.max(span.end, /^[.!?。！？]/.test(match[0]) ? after : at);
      break;
    }
  }
  while (start < span.start && /\s/.test(text.charAt(start))) start++;
  while (end > span.end && text.charCodeAt(end - 1) <= 32) end--;
  return { start, end };
}

const GAP = /(?:\s|\\[nrt \n]){0,80}/y;

/** The sentence that follows `previous` in the same region. */
export function sentenceAfter(text: string, region: Region, previous: Span): Span | undefined {
  GAP.lastIndex = previous.end;
  GAP.test(text);
  const start = GAP.lastIndex;
  return start < region.end ? sentenceAt(text, { ...region, start }, { start, end: start + 1 }) : undefined;
}
