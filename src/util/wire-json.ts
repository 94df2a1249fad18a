import { parseJson, toJsonText } from './json.ts';

/** JSON that is only passing through. `JSON.parse` would round a 64-bit id, and turn 1.0 into 1 and 1e400 into null. */

type Holder = Record<string, unknown>;

/** To the guard, and to whatever else makes JSON of it, it is its digits. */
export class LongInteger {
  constructor(readonly digits: string) {}

  toJSON(): string {
    return this.digits;
  }
}

/** How a number was written, by its holder and key, where `JSON.stringify` would write it another way. */
const spellings = new WeakMap<object, Map<string, string>>();

const MAY_CHANGE = /[:,[]\s*(-?\d{16,}|-?\d+[.eE][\d.eE+-]+|-0)(?=\s*[,}\]])/g;
const MARK = `exact-number-${crypto.randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');
let hasMetOne = false;

const isLongInteger = (token: string): boolean =>
  /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token));
const wouldChange = (token: string): boolean => String(Number(token)) !== token || isLongInteger(token);

const isHolder = (value: unknown): value is Holder =>
  typeof value === 'object' && value !== null && !(value instanceof LongInteger);

function mayHaveOne(text: string): boolean {
  for (const [, token = ''] of text.matchAll(MAY_CHANGE)) if (wouldChange(token)) return true;
  return false;
}

/** Strings are most of a message, and `indexOf` passes over them several times as fast as a tokenizer does. */
function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start); ; quote = text.indexOf('"', quote + 1)) {
    let slashes = 0;
    while (text[quote - slashes - 1] === '\\') slashes++;
    if (slashes % 2 === 0) return quote + 1;
  }
}

/** Takes valid JSON. */
function markNumbers(text: string): string {
  const tokens = /"|-?\d[\d.eE+-]*/g;
  let marked = '';
  let copied = 0;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const [token] = match;
    if (token === '"') tokens.lastIndex = endOfString(text, tokens.lastIndex);
    else if (wouldChange(token)) {
      marked += `${text.slice(copied, match.index)}"${MARK}${token}"`;
      copied = tokens.lastIndex;
    }
  }
  return marked + text.slice(copied);
}

/** A reviver would recurse, and a peer may nest its message deeper than the stack goes. */
function withExactNumbers(root: Holder): object {
  const pending = [root];
  for (const holder of pending) {
    for (const [key, value] of Object.entries(holder)) {
      if (isHolder(value)) pending.push(value);
      if (typeof value !== 'string' || !value.startsWith(MARK)) continue;
      const token = value.slice(MARK.length);
      holder[key] = isLongInteger(token) ? new LongInteger(token) : Number(token);
      spellings.set(holder, (spellings.get(holder) ?? new Map()).set(key, token));
    }
  }
  return root;
}

/** Undefined if the text is not JSON. */
export function parseWire(text: string): unknown {
  const parsed = parseJson(text);
  if (!parsed.ok) return undefined;
  const marked = mayHaveOne(text) ? markNumbers(text) : text;
  if (marked.length === text.length) return parsed.value;
  hasMetOne = true;
  return withExactNumbers(JSON.parse(marked));
}

function markAgain(this: Holder, key: string, value: unknown): unknown {
  if (this[key] instanceof LongInteger) return MARK + value;
  const token = typeof value === 'number' ? spellings.get(this)?.get(key) : undefined;
  return token !== undefined && Object.is(Number(token), value) ? MARK + token : value;
}

export function stringifyWire(value: unknown): string {
  return hasMetOne ? JSON.stringify(value, markAgain).replace(MARKED, '$1') : JSON.stringify(value);
}

/** As `{ ...first, ...second }`, which would forget that a field was written 1.0. */
export function mergeWire<First extends object>(first: First, second: object): First {
  const merged = { ...first, ...second };
  const written = [first, second].flatMap((each) => [...(spellings.get(each) ?? [])]);
  if (written.length > 0) spellings.set(merged, new Map(written));
  return merged;
}

/** The guard rewrites JSON through its text. This gives a copy of what it made, with the original's exact numbers. */
export function withNumbersOf(original: unknown, rewritten: unknown): unknown {
  if (original === rewritten) return original;
  if (!isHolder(original) || !isHolder(rewritten)) {
    const isNumber = typeof original === 'number' || original instanceof LongInteger;
    return isNumber && toJsonText(original) === toJsonText(rewritten) ? original : rewritten;
  }
  const entries = Object.entries(rewritten).map(
    ([key, value]) => [key, withNumbersOf(original[key], value)] as const,
  );
  const copy = Array.isArray(rewritten) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
  const written = spellings.get(original);
  if (written) spellings.set(copy, written);
  return copy;
}
