import type { Span } from '../../util/index.ts';

export interface Hit extends Span {
  /** False when the match is part of a longer name, as `corp.example` is in `corp.example.test`. */
  isWhole: boolean;
}

const JOINERS = '.-_@/+=?&%\\';

// Chinese, Japanese and Korean put no space around a value, so their characters end a word.
export function isWordCharacter(code: number): boolean {
  return (code >= 97 && code <= 122) || (code >= 48 && code <= 57) || (code >= 0xc0 && code < 0xe00);
}

function hitAt(text: string, { start, end }: Span): Hit | undefined {
  const isWord = (index: number): boolean => isWordCharacter(text.charCodeAt(index));
  if ((isWord(start - 1) && isWord(start)) || (isWord(end) && isWord(end - 1))) return undefined;
  const before = text[start - 1] ?? ' ';
  const continuesLeft =
    isWord(start - 1) ||
    (before !== '=' && JOINERS.includes(before) && isWord(start - 2) && !text.endsWith('www.', start));
  const continuesRight = isWord(end) || (JOINERS.includes(text[end] ?? ' ') && isWord(end + 1));
  return { start, end, isWhole: !continuesLeft && !continuesRight };
}

/** Tries each occurrence of `prefix`, at least `step` apart. `endFrom` gives the end of a match that starts there, or -1. */
function findHits(text: string, prefix: string, step: number, endFrom: (start: number) => number): Hit[] {
  const hits: Hit[] = [];
  if (prefix === '') return hits;
  for (let start = text.indexOf(prefix); start >= 0; start = text.indexOf(prefix, start + step)) {
    const end = endFrom(start);
    const hit = end < 0 ? undefined : hitAt(text, { start, end });
    if (hit) hits.push(hit);
  }
  return hits;
}

/** Finds every occurrence of `needle` between word boundaries. Both texts must be folded. */
export function findAll(text: string, needle: string): Hit[] {
  return findHits(text, needle, needle.length, (start) => start + needle.length);
}

const SEPARATOR = /[^a-z\d]{1,2}(?:at|dot)[^a-z\d]{1,2}|[^a-z\d]{1,5}/y;

/** The offset at which `characters` end when matched from `start` with separators allowed between them, or -1. */
function spacedOutEnd(text: string, start: number, characters: string): number {
  if (isWordCharacter(text.charCodeAt(start - 1))) return -1;
  let position = start;
  for (const character of characters) {
    if (text[position] !== character) {
      SEPARATOR.lastIndex = position;
      if (!SEPARATOR.test(text) || text[SEPARATOR.lastIndex] !== character) return -1;
      position = SEPARATOR.lastIndex;
    }
    position++;
  }
  return position;
}

/** Builds a search for an obfuscated `needle`, such as `e v i l` or `drop at evil dot example`. */
export function obfuscatedFinder(needle: string): ((text: string) => Hit[]) | undefined {
  const characters = needle.replace(/[^a-z\d]/g, '');
  if (characters.length < 7 || characters.length > 64) return undefined;
  return (text) => findHits(text, characters.charAt(0), 1, (start) => spacedOutEnd(text, start, characters));
}

/** Builds a search for a parsed command that ignores the quotes and backslashes in the searched text. */
export function commandFinder(command: string): (text: string) => Hit[] {
  const [first = '', ...rest] = command.replace(/["'\\]/g, '');
  const isQuote = (character = ''): boolean => character === '"' || character === "'" || character === '\\';
  const prefix = /^[\w./-]+/.exec(command)?.[0] ?? first;
  return (text) =>
    findHits(text, prefix, 1, (start) => {
      let end = start + first.length;
      for (const character of rest) {
        while (isQuote(text[end])) end++;
        if (!text.startsWith(character, end)) return -1;
        end += character.length;
      }
      return end;
    });
}
