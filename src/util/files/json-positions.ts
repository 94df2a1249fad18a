import { closingQuoteAt, type KeyPath, type Locator, sameName } from '../index.ts';
import { warn } from './warn.ts';

// Finds what `JSON.parse` does not report: the line of a value, and repeated keys. jsonc-parser can do both, but
// it recurses, and its tree takes about 40 bytes for each byte of a transcript, which may be 500 MB.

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

/** `name` is a key or a list index, and `depth` is 1 for a member of the outermost list or object. */
type MemberVisitor = (name: string | number, offset: number, depth: number, isRepeated: boolean) => void;

/** Visits each key and list item, at any depth, of the list or object at `from` in valid JSON. */
function forEachMember(text: string, from: number, visit: MemberVisitor): void {
  // For each open container: an object's keys so far, or a list's next index.
  const open: (Set<string> | number)[] = [];
  let isAtMember = false;
  for (let at = from; at < text.length; at++) {
    if (text.charCodeAt(at) <= 32) continue;
    const character = text[at];
    const start = at;
    const container = open[open.length - 1];
    if (character === '"') at = closingQuoteAt(text, at);
    if (character === ']' || character === '}') open.pop();
    else if (isAtMember && typeof container === 'number') {
      visit(container, start, open.length, false);
      open[open.length - 1] = container + 1;
    } else if (isAtMember && typeof container === 'object') {
      const written = text.slice(start + 1, at);
      const key: string = written.includes('\\') ? JSON.parse(`"${written}"`) : written;
      visit(key, start, open.length, container.size === container.add(key).size);
    }
    isAtMember = character === ',' || character === '[' || character === '{';
    if (character === '[' || character === '{') open.push(character === '{' ? new Set() : 0);
    if (open.length === 0) return;
  }
}

/** The first key that an object of valid JSON has twice. */
export function repeatedKey(text: string): { key: string; offset: number } | undefined {
  let found: ReturnType<typeof repeatedKey>;
  forEachMember(text, 0, (key, offset, _depth, isRepeated) => {
    if (isRepeated) found ??= { key: String(key), offset };
  });
  return found;
}

export const repeatedKeyWarning = (key: string): string =>
  `the key ${JSON.stringify(key)} is there twice, and the last one counts. Remove one.`;

/** The offset of each item or key of the list or object at `start`. For a repeated key it is that of the last. */
function memberOffsets(text: string, start: number): Map<PropertyKey, number> {
  const offsets = new Map<PropertyKey, number>();
  forEachMember(text, start, (name, offset, depth) => depth === 1 && offsets.set(name, offset));
  return offsets;
}

/**
 * Returns a function that finds the line of a path in valid JSON, or of as much of the path as exists. It
 * remembers what it has scanned, since a long list may cause a warning in every item.
 */
export function lineFinder(text: string): (path: KeyPath) => number {
  const containers = new Map<number, Map<PropertyKey, number>>();
  let last = { offset: 0, line: 1 };
  return (path) => {
    let [offset, valueStart] = [0, 0];
    for (const step of path) {
      const members = containers.get(valueStart) ?? memberOffsets(text, valueStart);
      containers.set(valueStart, members);
      const found = members.get(step) ?? [...members].find(([key]) => sameName(key, step))?.[1];
      if (found === undefined) break;
      offset = found;
      valueStart = typeof step === 'number' ? found : text.indexOf(':', closingQuoteAt(text, found)) + 1;
    }
    const between = text.slice(Math.min(offset, last.offset), Math.max(offset, last.offset));
    const linesMoved = Math.sign(offset - last.offset) * (lineAt(between, between.length) - 1);
    last = { offset, line: last.line + linesMoved };
    return last.line;
  };
}

/** Returns the `Locator` for a file of valid JSON, and warns if the file repeats a key. */
export function jsonLocator(name: string, text: string): Locator {
  const repeated = repeatedKey(text);
  if (repeated) warn(`${name}:${lineAt(text, repeated.offset)}`, repeatedKeyWarning(repeated.key));
  const findLine = lineFinder(text);
  return (path) => `${name}:${findLine(path)}`;
}
