import { createRequire } from 'node:module';
import { type Path, sameName } from '../core/tidy.ts';

// What `JSON.parse` does not tell: where a value is, and which keys it dropped. The visitor of jsonc-parser would,
// but it recurses, and is too slow to run over every transcript.

const LONGEST_SEARCHED = 10_000_000;

/** Lines count from 1. */
export function lineAt(text: string, offset: number): number {
  const breaks = /\r\n?|\n/g;
  let line = 1;
  while ((breaks.exec(text)?.index ?? offset) < offset) line++;
  return line;
}

function stringEnd(text: string, open: number): number {
  for (let at = text.indexOf('"', open + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** Where the text first nests deeper than `depth`. It need not be valid JSON. */
export function offsetPastDepth(text: string, depth: number): number | undefined {
  if (text.length <= depth) return undefined;
  for (let at = 0, level = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = stringEnd(text, at);
    else if (character === ']' || character === '}') level--;
    else if ((character === '[' || character === '{') && ++level > depth) return at;
  }
  return undefined;
}

/** Goes through each key and list item of valid JSON, until `visit` returns true. */
function eachMember(text: string, visit: (path: Path, offset: number, isRepeat: boolean) => boolean): void {
  const path: (string | number)[] = [];
  const keysAbove: (Set<string> | undefined)[] = [];
  let keys: Set<string> | undefined;
  let isAtMember = false;
  for (let at = 0; at < text.length; at++) {
    if (text.charCodeAt(at) <= 32) continue;
    const character = text[at];
    const start = at;
    if (character === '"') at = stringEnd(text, at);
    if (character === ']' || character === '}') {
      path.pop();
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
  eachMember(text, (path, offset, isRepeat) => {
    if (isRepeat) found = { key: String(path.at(-1)), offset };
    return isRepeat;
  });
  return found;
}

export const repeatDoubt = (key: string): string =>
  `the key ${JSON.stringify(key)} is there twice, and the last one counts. Remove one.`;

/** Where valid JSON has `wanted`, or else as much of it as there is. A key that is spelt the same comes first. */
export function offsetOf(text: string, wanted: Path): number {
  let best = { offset: 0, depth: 0 };
  let [matched, exact] = [0, 0];
  eachMember(text, (path, offset) => {
    const { length: depth } = path;
    matched = Math.min(matched, depth - 1);
    exact = Math.min(exact, depth - 1);
    if (matched < depth - 1 || !sameName(path[matched], wanted[matched])) return false;
    const isExact = exact === matched && path[matched] === wanted[matched];
    if (isExact) exact = depth;
    matched = depth;
    if (depth > best.depth || (depth === best.depth && isExact)) best = { offset, depth };
    return depth === wanted.length && isExact;
  });
  return best.offset;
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
