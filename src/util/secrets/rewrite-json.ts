import { closingQuoteAt, matchAt, replaceSpans, type Span } from '../index.ts';

const TOKEN = /["[\]{}]|-?\d[\d.eE+-]*/g;
const COLON = /\s*:/y;

/** The names that identify a value in JSON. */
export interface ValueNames {
  /** Its own key. An item of a list has the list's. */
  key: string;
  /** The flag before it in a list, or the `name` beside a `value`. */
  label: string;
}

/**
 * Rewrites the keys, strings and numbers of valid JSON. All else keeps its bytes: spacing, escapes and long integers.
 * A number that is changed becomes a string.
 */
export function rewriteJson(json: string, rewrite: (value: string, names: ValueNames) => string): string {
  const outer: (typeof level)[] = [];
  let level = { isList: false, key: '', previous: '' };
  const edits: (Span & { replacement: string })[] = [];
  for (let end = 0, match = matchAt(TOKEN, json, 0); match; match = matchAt(TOKEN, json, end)) {
    const { 0: token, index: start } = match;
    end = token === '"' ? closingQuoteAt(json, start) + 1 : start + token.length;
    if (token === '{' || token === '[') {
      outer.push(level);
      level = { isList: token === '[', key: token === '[' ? level.key : '', previous: '' };
      continue;
    }
    if (token === '}' || token === ']') {
      level = outer.pop() ?? level;
      continue;
    }
    const value: string = token === '"' ? JSON.parse(json.slice(start, end)) : token;
    const isKey = matchAt(COLON, json, end) !== null;
    const { isList, key, previous } = level;
    const hasLabel = isList ? previous.startsWith('--') && !previous.includes('=') : /^value$/i.test(key);
    const changed = rewrite(value, isKey ? { key: '', label: '' } : { key, label: hasLabel ? previous : '' });
    if (isKey) level.key = value;
    else if (isList || /^(?:name|key)$/i.test(key)) level.previous = value;
    if (changed !== value) edits.push({ start, end, replacement: JSON.stringify(changed) });
  }
  return replaceSpans(json, edits);
}
