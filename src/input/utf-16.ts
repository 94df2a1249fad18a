import { distinct } from '../core/collections.ts';

// Nearly any bytes are valid UTF-16: a text in another encoding comes out as ideographs, with no error.

const [LITTLE, BIG] = ['utf-16le', 'utf-16be'];

export function byteOrderMarkOf([first, second]: Buffer): string | undefined {
  if (first === 0xff && second === 0xfe) return LITTLE;
  return first === 0xfe && second === 0xff ? BIG : undefined;
}

/** The likelier first. The NUL of an ASCII character, such as a space, tells the order. */
export function byteOrdersOf(bytes: Buffer): string[] {
  const first = bytes.indexOf(0);
  let lead = 0;
  for (const [at, byte] of bytes.subarray(first, first + 10_000).entries())
    if (byte === 0) lead += (first + at) % 2 === 1 ? 1 : -1;
  const usual = lead === 0 ? [LITTLE, BIG] : [lead < 0 ? BIG : LITTLE];
  return first < 2 ? distinct([first === 0 ? BIG : LITTLE, ...usual]) : usual;
}

/** Longer runs of ASCII or UTF-8 than ideographs make by chance. Each kana has the byte of a "0". */
const SINGLE_BYTE_RUN =
  /[ A-Za-z1-9,.]{20}|[ -/1-~]{28}|(?:(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf])[\x80-\xbf] ?){10}/g;
/** A line of one sign, such as ═, is such a run too. */
const LEAST_VARIETY = 8;

const SWAPPED_LETTERS = [...' abcdefghijklmnopqrstuvwxyz']
  .map((letter) => String.fromCharCode(letter.charCodeAt(0) << 8))
  .join('');
/** The NULs of UTF-32, and a mark, a line feed or words in the other byte order. */
const MISREAD = new RegExp(`[\\0\\ufffe\\u0a00]|[${SWAPPED_LETTERS}]{8}`);

function offsetOfSingleBytes(bytes: Buffer): number {
  for (const { 0: run, index } of bytes.toString('latin1').matchAll(SINGLE_BYTE_RUN))
    if (new Set(run).size >= LEAST_VARIETY) return Math.floor(index / 2);
  return -1;
}

function isWellFormed(bytes: Buffer, encoding: string): boolean {
  try {
    new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}

/** `misread` is where the text first seems not to be UTF-16 after all, or -1. */
export function utf16In(bytes: Buffer, encoding: string): { text: string; misread: number } {
  const text = new TextDecoder(encoding).decode(bytes);
  const damage = text.indexOf('\ufffd');
  const offsets = [
    text.search(MISREAD),
    offsetOfSingleBytes(bytes),
    damage < 0 || isWellFormed(bytes, encoding) ? -1 : damage,
  ].filter((offset) => offset >= 0);
  return { text, misread: offsets.length > 0 ? Math.min(...offsets) : -1 };
}
