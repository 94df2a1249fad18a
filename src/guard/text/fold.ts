import { lastAtOrBefore, type Span } from '../../util/index.ts';

/** "Folded" text is normalized for comparison: lower case, single spaces, no accents, no invisible characters. */
export interface Folded {
  text: string;
  /** Maps a span of `text` back to the original text. */
  toOriginal(span: Span): Span;
}

const ESC = 27;
const SPACE = 32;
const BACKSLASH = 92;
const IGNORED = /\p{Default_Ignorable_Code_Point}|[\u0300-\u036f]/gu;
const ESCAPE = /\\(?:u([\da-f]{4})|x([\da-f]{2})|\r?\n[ \t]*|[nrt "'/\\])/iy;

/** An ANSI colour code, raw or escaped. It is dropped because its final `m` would join the next word. */
const COLOUR = new RegExp(`(?:${String.fromCharCode(ESC)}|\\\\u001b|\\\\x1b)\\[[\\d;]{0,24}m`, 'y');

const foldedCharacters = new Map<number, string>();

function foldCharacter(codePoint: number): string {
  let folded = foldedCharacters.get(codePoint);
  if (folded === undefined) {
    const character = String.fromCodePoint(codePoint);
    folded = character.normalize('NFKD').toLowerCase().replace(IGNORED, '').normalize('NFC');
    folded = folded.replace(/[‘’]/, "'").replace(/[“”„]/, '"').replace(/[‐-―]/, '-').replace(/\s/g, ' ');
    // The output buffer has room for three units a character.
    if (folded.length > 3) folded = character;
    if (foldedCharacters.size < 65_536) foldedCharacters.set(codePoint, folded);
  }
  return folded;
}

function foldEscape([sequence, unit, byte]: RegExpExecArray): string {
  const code = unit ?? byte;
  if (code) return foldCharacter(Number.parseInt(code, 16));
  const letter = sequence.charAt(1);
  if (letter === '\n' || letter === '\r') return '';
  return 'nrt'.includes(letter) ? ' ' : letter.toLowerCase();
}

/** A reused buffer. Most texts are short, and allocating a buffer would cost more than folding them. */
const sharedUnits = new Uint16Array(48_000);

/** Normalizes a text for comparison. With `escaped`, backslash escapes are decoded as in a JSON, YAML or Python string. */
export function fold(original: string, escaped = false): Folded {
  const capacity = original.length * 3;
  const units = capacity <= sharedUnits.length ? sharedUnits : new Uint16Array(capacity);
  // Pairs of offsets at which the distance between the folded and the original text changes.
  const foldedAnchors = [0];
  const originalAnchors = [0];
  let length = 0;
  let shift = 0;
  let maxCodeUnit = 0;

  for (let index = 0; index < original.length; ) {
    const code = original.charCodeAt(index);
    if (code > SPACE && code < 128 && (code !== BACKSLASH || !escaped)) {
      units[length++] = code >= 65 && code <= 90 ? code + 32 : code;
      index++;
      continue;
    }
    COLOUR.lastIndex = index;
    if ((code === ESC || code === BACKSLASH) && COLOUR.test(original)) {
      index = COLOUR.lastIndex;
    } else if (code <= SPACE) {
      if (units[length - 1] !== SPACE) units[length++] = SPACE;
      do index++;
      while (original.charCodeAt(index) <= SPACE && original.charCodeAt(index) !== ESC);
    } else {
      ESCAPE.lastIndex = index;
      const sequence = code === BACKSLASH ? ESCAPE.exec(original) : null;
      const codePoint = original.codePointAt(index) ?? code;
      const folded = sequence ? foldEscape(sequence) : foldCharacter(codePoint);
      for (let unit = 0; unit < folded.length; unit++) {
        const next = folded.charCodeAt(unit);
        maxCodeUnit = Math.max(maxCodeUnit, next);
        if (next !== SPACE || units[length - 1] !== SPACE) units[length++] = next;
      }
      index += sequence ? sequence[0].length : codePoint > 0xffff ? 2 : 1;
    }
    if (index - length !== shift) {
      shift = index - length;
      foldedAnchors.push(length);
      originalAnchors.push(index);
    }
  }

  // A one-byte string, when all characters fit, halves the memory and speeds up every search.
  const text =
    maxCodeUnit < 256
      ? Buffer.from(units.subarray(0, length)).toString('latin1')
      : Buffer.from(units.buffer, 0, length * 2).toString('utf16le');
  return { text, toOriginal: offsetMap(foldedAnchors, originalAnchors) };
}

function offsetMap(foldedAnchors: number[], originalAnchors: number[]): Folded['toOriginal'] {
  const locate = (offset: number): number => {
    const anchor = lastAtOrBefore(foldedAnchors.length, (index) => foldedAnchors[index] ?? 0, offset);
    return (originalAnchors[anchor] ?? 0) + offset - (foldedAnchors[anchor] ?? 0);
  };
  return ({ start, end }) => ({ start: locate(start), end: locate(end) });
}

/** Folds and trims a short value, without keeping the map to its original offsets. */
export function foldValue(value: string, escaped = false): string {
  const isPlain = !/[^ -~]| {2}|\\/.test(value);
  return (isPlain ? value.toLowerCase() : fold(value, escaped).text).trim();
}
