import { createRequire } from 'node:module';
import { tooManyValues } from './json-positions.ts';
import { HEAP_BYTES, VALUE_LIMITS } from './limits.ts';

// Each says why parsing a file's text could fill the heap, if it could. Node cannot recover from that.

/** One list or object may hold a tenth of the values, since a reader keeps more for each case or transcript. */
const VALUES_A_MEMBER = 10;
const TOO_MANY = 'too many values for the memory that Node may use';

/** One such character makes every character of its string take two bytes. */
const WIDE_CHARACTER = /[\u0080-\uffff]|\\u/;

/** A text and its parsed value are held together, which makes two `copies`. */
function tooLong(text: string, copies = 2): string | undefined {
  const isTooLong =
    text.length > HEAP_BYTES / 4 ||
    (2 * text.length * copies > HEAP_BYTES * 0.75 && WIDE_CHARACTER.test(text));
  return isTooLong ? 'too large for the memory that Node may use' : undefined;
}

export function tooMuchJson(text: string, most = VALUE_LIMITS.file, copies?: number): string | undefined {
  return tooManyValues(text, most, most / VALUES_A_MEMBER) ?? tooLong(text, copies);
}

/** For JSON with comments, whose parser keeps a node or an error for nearly every token. */
export function tooMuchJsonc(text: string): string | undefined {
  if (text.length < VALUE_LIMITS.file) return undefined;
  const { createScanner }: typeof import('jsonc-parser') = createRequire(import.meta.url)('jsonc-parser');
  const scanner = createScanner(text, true);
  for (let count = 0; scanner.getPosition() < text.length; scanner.scan())
    if (++count > VALUE_LIMITS.file) return TOO_MANY;
  return tooLong(text);
}

/** Every value or table follows one of these marks. Those inside strings are counted too. */
export function tooMuchToml(text: string): string | undefined {
  const marks = /[,=[.]/g;
  for (let count = 0; marks.test(text); ) if (++count > VALUE_LIMITS.file) return TOO_MANY;
  return tooLong(text);
}
