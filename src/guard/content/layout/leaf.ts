import type { Span } from '../../../util/index.ts';

/** One scalar of a result, located in the original text, without its quotes. */
export interface Leaf extends Span {
  /** The key or column name that it belongs to, or an empty string. */
  key: string;
  /** Leaves of one object or row share this number. */
  record: number;
  /** `label` is a `Name: value` or a cell inside running text, which the text's author could have typed. */
  kind: 'field' | 'key' | 'label';
}

/** The position of the quote that closes the one at `open`, or -1. */
export function closingQuote(text: string, open: number, style: 'backslash' | 'doubled'): number {
  const quote = text.charAt(open);
  for (let at = text.indexOf(quote, open + 1); at >= 0; at = text.indexOf(quote, at + 1)) {
    if (style === 'doubled') {
      if (text[at + 1] !== quote) return at;
      at++;
    } else {
      let backslashes = 0;
      while (text[at - 1 - backslashes] === '\\') backslashes++;
      if (backslashes % 2 === 0) return at;
    }
  }
  return -1;
}

export function trimmed(text: string, start: number, end: number): Span {
  while (start < end && text.charCodeAt(start) <= 32) start++;
  while (end > start && text.charCodeAt(end - 1) <= 32) end--;
  return { start, end };
}

export function lineEnd(text: string, from: number): number {
  const end = text.indexOf('\n', from);
  return end < 0 ? text.length : end;
}
