import { createRequire } from 'node:module';
import { closingQuoteAt } from '../index.ts';
import { HEAP_BYTES, TOO_LARGE_FOR_HEAP, TOO_MANY_FOR_HEAP, VALUE_LIMITS } from './limits.ts';

// Checks that run before a text is parsed, because 45 MB of `{},` parse to a gigabyte and Node cannot recover
// from a full heap. The text need not be valid. A check returns the problem, or undefined if there is none.

/** One list or object may hold only this share of a file's values, since a reader keeps more for each of its items. */
const MAX_SHARE_IN_ONE_CONTAINER = 0.1;

/** One such character makes every character of its string take two bytes. */
const WIDE_CHARACTER = /[\u0080-\uffff]|\\u/;

/** The offset at which JSON first nests deeper than `maxDepth`. */
export function offsetPastDepth(text: string, maxDepth: number): number | undefined {
  if (text.length <= maxDepth) return undefined;
  for (let at = 0, depth = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = closingQuoteAt(text, at);
    else if (character === ']' || character === '}') depth--;
    else if ((character === '[' || character === '{') && ++depth > maxDepth) return at;
  }
  return undefined;
}

/** Checks that JSON has at most `max` values, and at most `maxWidth` in one list or object. */
export function tooManyValues(text: string, max = VALUE_LIMITS.message, maxWidth = max): string | undefined {
  if (text.length < maxWidth) return undefined;
  const outerWidths: number[] = [];
  let isAtValue = true;
  for (let at = 0, count = 0, width = 0; at < text.length; at++) {
    if (text.charCodeAt(at) <= 32) continue;
    const character = text[at];
    const isOpening = character === '[' || character === '{';
    if (character === ']' || character === '}') width = outerWidths.pop() ?? 0;
    else if (isAtValue && ++count > max) return `more than ${max.toLocaleString('en')} values`;
    else if (isAtValue && ++width > maxWidth)
      return `more than ${maxWidth.toLocaleString('en')} values in one list or object`;
    isAtValue = isOpening || character === ',';
    if (character === '"') at = closingQuoteAt(text, at);
    if (isOpening) {
      outerWidths.push(width);
      width = 0;
    }
  }
  return undefined;
}

/** A text and its parsed value are in memory together, which makes two `copies`. */
function tooLongForHeap(text: string, copies = 2): string | undefined {
  const isTooLongIfWide = 2 * text.length * copies > HEAP_BYTES * 0.75;
  const isTooLong = text.length > HEAP_BYTES / 4 || (isTooLongIfWide && WIDE_CHARACTER.test(text));
  return isTooLong ? TOO_LARGE_FOR_HEAP : undefined;
}

export function jsonSizeProblem(text: string, max = VALUE_LIMITS.file, copies?: number): string | undefined {
  return tooManyValues(text, max, max * MAX_SHARE_IN_ONE_CONTAINER) ?? tooLongForHeap(text, copies);
}

/** Counts the tokens of JSON with comments, since its parser keeps a node or an error for nearly every one. */
export function jsoncSizeProblem(text: string): string | undefined {
  if (text.length < VALUE_LIMITS.file) return undefined;
  const { createScanner }: typeof import('jsonc-parser') = createRequire(import.meta.url)('jsonc-parser');
  const scanner = createScanner(text, true);
  for (let count = 0; scanner.getPosition() < text.length; scanner.scan())
    if (++count > VALUE_LIMITS.file) return TOO_MANY_FOR_HEAP;
  return tooLongForHeap(text);
}

/** Counts the punctuation that precedes every TOML value and table, including any inside strings. */
export function tomlSizeProblem(text: string): string | undefined {
  const punctuation = /[,=[.]/g;
  for (let count = 0; punctuation.test(text); ) if (++count > VALUE_LIMITS.file) return TOO_MANY_FOR_HEAP;
  return tooLongForHeap(text);
}
