import { createScanner } from 'jsonc-parser';
import { parseJson } from '../core/json.ts';

/** JSON that is only passing through. `JSON.parse` would round a 64-bit id or seed, and so change it. */

/** To the guard, and to whatever else makes JSON of it, it is its digits. */
class LongInteger {
  constructor(readonly digits: string) {}

  toJSON(): string {
    return this.digits;
  }
}

const MAY_HAVE_ONE = /[:,[]\s*-?\d{16,}\s*[,}\]]/;
const MARK = `long-integer-${crypto.randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');
let hasMetOne = false;

function markLongIntegers(text: string): string {
  const scanner = createScanner(text, true);
  let marked = '';
  let copied = 0;
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    const start = scanner.getTokenOffset();
    const token = text.slice(start, scanner.getPosition());
    if (!/^-?\d{16,}$/.test(token) || Number.isSafeInteger(Number(token))) continue;
    marked += `${text.slice(copied, start)}"${MARK}${token}"`;
    copied = start + token.length;
  }
  return marked + text.slice(copied);
}

/** A reviver would recurse, and a peer may nest its message deeper than the stack goes. */
function withLongIntegers(root: object): object {
  const pending = [root as Record<string, unknown>];
  for (const parent of pending) {
    for (const [key, value] of Object.entries(parent)) {
      if (typeof value === 'string' && value.startsWith(MARK))
        parent[key] = new LongInteger(value.slice(MARK.length));
      else if (typeof value === 'object' && value !== null) pending.push(value as Record<string, unknown>);
    }
  }
  return root;
}

/** Undefined if the text is not JSON. */
export function parseWire(text: string): unknown {
  const parsed = parseJson(text);
  if (!parsed.ok) return undefined;
  const marked = MAY_HAVE_ONE.test(text) ? markLongIntegers(text) : text;
  if (marked.length === text.length) return parsed.value;
  hasMetOne = true;
  return withLongIntegers(JSON.parse(marked));
}

function markAgain(this: Record<string, unknown>, key: string, value: unknown): unknown {
  return this[key] instanceof LongInteger ? MARK + value : value;
}

export function stringifyWire(value: unknown): string {
  return hasMetOne ? JSON.stringify(value, markAgain).replace(MARKED, '$1') : JSON.stringify(value);
}
