import { isUtf8 } from 'node:buffer';
import { lineAt } from './json-text.ts';
import { byteOrderMarkOf, byteOrdersOf, utf16In } from './utf-16.ts';

/** Why a text may not be what its writer saved. */
export interface Doubt {
  line: number;
  problem: string;
  /** Matches each character that may be wrong. Without it, any may be, or be missing. */
  suspect?: RegExp;
}

export interface Decoded {
  text: string;
  doubt?: Doubt;
}

const NOT_TEXT = 'this is UTF-32, a mix of encodings or no text at all';
/** A few NULs in a log hide nothing. Between single letters, they are a wider encoding. */
const SPACED_BY_NULS = /(?:^|[^\0])\0{1,3}[^\0]{1,2}\0/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: no text has them, and UTF-16 of other alphabets is full of them
const CONTROL = /[\x01-\x06\x0e-\x19]/;
/** Bytes that Windows-1252 does not have, or more accented letters in a row than its languages do. */
const OTHER_CODE_PAGE = /[\x81\x8d\x8f\x90\x9d]|([À-ÿ])(?!\1)[À-ÿ]{4}/;

function doubtAt(text: string, offset: number, problem: string, suspect?: RegExp): Doubt | undefined {
  return offset < 0 ? undefined : { line: lineAt(text, offset), problem, suspect };
}

function offsetOfWideText(text: string, isValid: boolean): number {
  const nul = text.indexOf('\0');
  if (nul < 0) return isValid ? -1 : text.search(CONTROL);
  return isValid && !CONTROL.test(text) ? text.search(SPACED_BY_NULS) : nul;
}

function inSingleBytes(bytes: Buffer): Decoded {
  const isValid = isUtf8(bytes);
  // A UTF-8 file with a few damaged bytes still has whole characters somewhere. A Windows-1252 one has them by chance.
  const isUnicode = isValid || /[^\0-\x7f\ufffd]/.test(bytes.toString());
  // Unless it streams, Node 20 reads Windows-1252 as Latin-1, which has no € and no curly quotes.
  const text = new TextDecoder(isUnicode ? 'utf-8' : 'windows-1252').decode(bytes, { stream: !isUnicode });
  const wide = doubtAt(text, offsetOfWideText(text, isValid), NOT_TEXT);
  if (wide || isValid) return { text, doubt: wide };
  // Chance makes a character past U+00FF, as the bytes of ß“ do.
  const doubt = isUnicode
    ? doubtAt(
        text,
        text.indexOf('\ufffd'),
        'a byte here is not UTF-8, though others in the file are',
        /[^\0-\xff]/,
      )
    : doubtAt(text, text.search(OTHER_CODE_PAGE), 'this is neither UTF-8 nor Windows-1252', /[^\0-\x7f]/);
  return { text, doubt };
}

function inUtf16(bytes: Buffer, encoding: string, head = ''): Decoded {
  const { text: tail, misread } = utf16In(bytes, encoding);
  const text = head + tail;
  return { text, doubt: misread < 0 ? undefined : doubtAt(text, head.length + misread, NOT_TEXT) };
}

/** PowerShell's >> adds lines of UTF-16 to a file in any encoding. */
function withUtf16Added(bytes: Buffer): Decoded | undefined {
  const start = bytes.lastIndexOf('\n', bytes.indexOf(0) - 2) + 1;
  const head = bytes.subarray(0, start);
  if (start === 0 || head.includes(0) || !isUtf8(head)) return undefined;
  const { text } = inSingleBytes(head);
  return CONTROL.test(text) ? undefined : inUtf16(bytes.subarray(start), 'utf-16le', text);
}

/** UTF-8, UTF-16 or Windows-1252. Any bytes give a text, so the caller must act on its `doubt`. */
export function decodeText(bytes: Buffer): Decoded {
  const marked = byteOrderMarkOf(bytes);
  if (marked) return inUtf16(bytes, marked);
  const narrow = inSingleBytes(bytes);
  if (!narrow.doubt || !bytes.includes(0)) return narrow;
  const readings = [withUtf16Added(bytes), ...byteOrdersOf(bytes).map((order) => inUtf16(bytes, order))];
  const wide = readings.filter((each) => each !== undefined);
  const startsWide = bytes.subarray(0, 2).includes(0);
  return wide.find(({ doubt }) => !doubt) ?? (startsWide ? wide[0] : undefined) ?? narrow;
}
