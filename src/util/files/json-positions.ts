import { createRequire } from 'node:module';
import { closingQuoteAt, type Path, sameName } from '../index.ts';
import { VALUE_LIMITS } from './limits.ts';

// What `JSON.parse` does not tell: where a value is, and which keys it dropped. The visitor of jsonc-parser would,
// but it recurses, and is too slow to run over every transcript.

const LONGEST_SEARCHED = 10_000_000;
const [LF, CR] = [10, 13];

/** Lines count from 1. */
export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = 0; at < offset && at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === CR || (code === LF && text.charCodeAt(at - 1) !== CR)) line++;
  }
  return line;
}

/** Where the text first nests deeper than `depth`. It need not be valid JSON. */
export function offsetPastDepth(text: string, depth: number): number | undefined {
  if (text.length <= depth) return undefined;
  for (let at = 0, level = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = closingQuoteAt(text, at);
    else if (character === ']' || character === '}') level--;
    else if ((character === '[' || character === '{') && ++level > depth) return at;
  }
  return undefined;
}

/**
 * Says so if a text has more values than `most`, or more than `widest` in one list or object. Call it before parsing,
 * since 45 MB of `{},` parse to a gigabyte. The text need not be valid JSON.
 */
export function tooManyValues(
  text: string,
  most: number = VALUE_LIMITS.message,
  widest = most,
): string | undefined {
  if (text.length < widest) return undefined;
  const widthsAbove: number[] = [];
  let isAtValue = true;
  for (let at = 0, count = 0, width = 0; at < text.length; at++) {
    if (text.charCodeAt(at) <= 32) continue;
    const character = text[at];
    const isOpening = character === '[' || character === '{';
    if (character === ']' || character === '}') width = widthsAbove.pop() ?? 0;
    else if (isAtValue && ++count > most) return `more than ${most.toLocaleString('en')} values`;
    else if (isAtValue && ++width > widest)
      return `more than ${widest.toLocaleString('en')} values in one list or object`;
    isAtValue = isOpening || character === ',';
    if (character === '"') at = closingQuoteAt(text, at);
    if (isOpening) {
      widthsAbove.push(width);
      width = 0;
    }
  }
  return undefined;
}

/** Goes through each key and list item of the valid JSON at `from`, until `visit` returns true. */
function eachMember(
  text: string,
  from: number,
  visit: (path: Path, offset: number, isRepeat: boolean) => boolean,
): void {
  const path: (string | number)[] = [];
  const keysAbove: (Set<string> | undefined)[] = [];
  let keys: Set<string> | undefined;
  let isAtMember = false;
  for (let at = from; at < text.length; at++) {
    if (text.charCodeAt(at) <= 32) continue;
    const character = text[at];
    const start = at;
    if (character === '"') at = closingQuoteAt(text, at);
    if (character === ']' || character === '}') {
      path.pop();
      if (path.length === 0) return;
      keys = keysAbove.pop();
    } else if (isAtMember && keys) {
      const written = text.slice(start + 1, at);
      const key: string = written.includes('\\') ? JSON.parse(`"${written}"`) : written;
      path[path.length - 1] = key;
      if (visit(path, start, keys.size === keys.add(key).size)) return;
    } else if (isAtMember) {
      path[path.length - 1] = Number(path.at(-1)) + 1;
      if (visit(path, start, false)) return;
    }
    isAtMember = character === ',' || character === '[' || character === '{';
    if (character === '[' || character === '{') {
      path.push(-1);
      keysAbove.push(keys);
      keys = character === '{' ? new Set() : undefined;
    }
  }
}

/** The first key that an object of valid JSON has twice. */
export function repeatedKey(text: string): { key: string; offset: number } | undefined {
  let found: ReturnType<typeof repeatedKey>;
  eachMember(text, 0, (path, offset, isRepeat) => {
    if (isRepeat) found = { key: String(path.at(-1)), offset };
    return isRepeat;
  });
  return found;
}

export const repeatDoubt = (key: string): string =>
  `the key ${JSON.stringify(key)} is there twice, and the last one counts. Remove one.`;

/** Where each member of the list or object at `start` is: an item, or a key. Of a repeated key, the last. */
function membersAt(text: string, start: number): Map<PropertyKey, number> {
  const members = new Map<PropertyKey, number>();
  if (text[start] !== '[' && text[start] !== '{') return members;
  eachMember(text, start, (path, offset) => {
    if (path.length === 1) members.set(path[0] ?? '', offset);
    return false;
  });
  return members;
}

function nextToken(text: string, from: number): number {
  let at = from;
  while (text.charCodeAt(at) <= 32 || text[at] === ':') at++;
  return at;
}

/**
 * Finds the line at which valid JSON has a path, or else as much of it as there is. It remembers what it has
 * read, since a long list may have a doubt in every item.
 */
export function lineFinder(text: string): (path: Path) => number {
  const containers = new Map<number, Map<PropertyKey, number>>();
  let last = { offset: 0, line: 1 };
  return (path) => {
    let [offset, start] = [0, nextToken(text, 0)];
    for (const step of path) {
      const members = containers.get(start) ?? membersAt(text, start);
      containers.set(start, members);
      const found = members.get(step) ?? [...members].find(([key]) => sameName(key, step))?.[1];
      if (found === undefined) break;
      offset = found;
      start = typeof step === 'number' ? found : nextToken(text, closingQuoteAt(text, found) + 1);
    }
    const between = text.slice(Math.min(offset, last.offset), Math.max(offset, last.offset));
    last = {
      offset,
      line: last.line + Math.sign(offset - last.offset) * (lineAt(between, between.length) - 1),
    };
    return last.line;
  };
}

/** Where a text stops being JSON. `JSON.parse` says so for only some mistakes. */
export function offsetOfMistake(text: string, error: string): number {
  const position = /at position (\d+)(?: \(line \d+ column \d+\))?$/.exec(error)?.[1];
  if (position !== undefined) return Number(position);
  if (text.length > LONGEST_SEARCHED) return 0;
  const { visit }: typeof import('jsonc-parser') = createRequire(import.meta.url)('jsonc-parser');
  let first: number | undefined;
  const onError = (_code: number, offset: number): void => {
    first ??= offset;
  };
  try {
    visit(text, { onError }, { disallowComments: true });
  } catch {
    // It is nested too deeply to be searched further.
  }
  return first ?? 0;
}
