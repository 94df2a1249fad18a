import { closingQuoteAt, parseJson, toJsonText } from './json.ts';

// `JSON.parse` rounds a 64-bit id, turns 1.0 into 1, and turns 1e400 into what is written back as null. This module
// keeps such numbers as they are written. It leaves the parsing to `JSON.parse`, because a parser in JavaScript is
// far slower and overflows the stack on a deeply nested message.

type Container = Record<string, unknown>;

/** Whether `text` is an integer that a JavaScript number cannot hold exactly. */
export function isLongInteger(text: string): boolean {
  return /^-?\d{16,}$/.test(text) && !Number.isSafeInteger(Number(text));
}

const changesWhenParsed = (token: string): boolean => String(Number(token)) !== token || isLongInteger(token);

/** Turns each number that `shouldQuote` selects into a string: `prefix`, then the number as it is written. */
function quoteNumbers(json: string, shouldQuote: (token: string) => boolean, prefix = ''): string {
  const tokens = /"|-?\d[\d.eE+-]*/g;
  let result = '';
  let copied = 0;
  for (let match = tokens.exec(json); match; match = tokens.exec(json)) {
    const [token] = match;
    if (token === '"') tokens.lastIndex = closingQuoteAt(json, match.index) + 1;
    else if (shouldQuote(token)) {
      result += `${json.slice(copied, match.index)}"${prefix}${token}"`;
      copied = tokens.lastIndex;
    }
  }
  return result + json.slice(copied);
}

/** Puts quotes around each long integer in JSON text. Use it for data that is checked or stored. */
export function quoteLongIntegers(json: string): string {
  return /\d{16}/.test(json) ? quoteNumbers(json, isLongInteger) : json;
}

/** Puts quotes around each number in JSON text that would be written back differently, such as 1.0. */
export function quoteInexactNumbers(json: string): string {
  return quoteNumbers(json, changesWhenParsed);
}

/** A long integer in a parsed message. The guard, and anything else that calls `JSON.stringify`, sees its digits. */
export class LongInteger {
  constructor(readonly digits: string) {}

  toJSON(): string {
    return this.digits;
  }
}

/** How each inexact number was written, by its container and its key. */
const writtenNumbers = new WeakMap<object, Map<string, string>>();

const POSSIBLY_INEXACT = /[:,[]\s*(-?\d{16,}|-?\d+[.eE][\d.eE+-]+|-0)(?=\s*[,}\]])/g;
const MARK = `exact-number-${crypto.randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');

/** Until a message has held an inexact number, writing can skip the slow replacer. */
let hasParsedInexactNumber = false;

const isContainer = (value: unknown): value is Container =>
  typeof value === 'object' && value !== null && !(value instanceof LongInteger);

function mayHaveInexactNumber(json: string): boolean {
  for (const [, token = ''] of json.matchAll(POSSIBLY_INEXACT)) if (changesWhenParsed(token)) return true;
  return false;
}

/** This is a loop because a reviver would recurse, and a message may be nested deeper than the stack allows. */
function unmarkNumbers(root: Container): object {
  const pending = [root];
  for (const container of pending) {
    for (const [key, value] of Object.entries(container)) {
      if (isContainer(value)) pending.push(value);
      if (typeof value !== 'string' || !value.startsWith(MARK)) continue;
      const token = value.slice(MARK.length);
      container[key] = isLongInteger(token) ? new LongInteger(token) : Number(token);
      writtenNumbers.set(container, (writtenNumbers.get(container) ?? new Map()).set(key, token));
    }
  }
  return root;
}

/** Parses a message that will be forwarded, and remembers how its numbers are written. Undefined if it is not JSON. */
export function parseExactJson(text: string): unknown {
  const parsed = parseJson(text);
  if (!parsed.ok) return undefined;
  const marked = mayHaveInexactNumber(text) ? quoteNumbers(text, changesWhenParsed, MARK) : text;
  if (marked.length === text.length) return parsed.value;
  hasParsedInexactNumber = true;
  return unmarkNumbers(JSON.parse(marked));
}

function markNumber(this: Container, key: string, value: unknown): unknown {
  if (this[key] instanceof LongInteger) return MARK + value;
  const token = typeof value === 'number' ? writtenNumbers.get(this)?.get(key) : undefined;
  return token !== undefined && Object.is(Number(token), value) ? MARK + token : value;
}

/** Like `JSON.stringify`, but a parsed number that has not been changed is written as it was read. */
export function stringifyExactJson(value: unknown): string {
  return hasParsedInexactNumber
    ? JSON.stringify(value, markNumber).replace(MARKED, '$1')
    : JSON.stringify(value);
}

/** Like `{ ...first, ...second }`, which would forget that a field was written as 1.0. */
export function mergeExactJson<First extends object>(first: First, second: object): First {
  const merged = { ...first, ...second };
  const written = [first, second].flatMap((source) => [...(writtenNumbers.get(source) ?? [])]);
  if (written.length > 0) writtenNumbers.set(merged, new Map(written));
  return merged;
}

/** Copies `rewritten`, which the guard made from the JSON text of `original`, and restores the exact numbers. */
export function restoreExactNumbers<Value>(original: unknown, rewritten: Value): Value {
  if (Object.is(original, rewritten)) return rewritten;
  if (!isContainer(original) || !isContainer(rewritten)) {
    const isNumber = typeof original === 'number' || original instanceof LongInteger;
    return isNumber && toJsonText(original) === toJsonText(rewritten) ? (original as Value) : rewritten;
  }
  const entries = Object.entries(rewritten).map(
    ([key, value]) => [key, restoreExactNumbers(original[key], value)] as const,
  );
  const copy = Array.isArray(rewritten) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
  const written = writtenNumbers.get(original);
  if (written) writtenNumbers.set(copy, written);
  return copy as Value;
}
