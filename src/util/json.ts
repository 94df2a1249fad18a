export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

export type JsonObject = Record<string, Json>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const recordOrEmpty = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});

/** `JSON.parse` without the exception. It makes `__proto__` an own key, so no prototype is polluted. */
export function parseJson(text: string): { ok: true; value: Json } | { ok: false; error: string } {
  try {
    return { ok: true, value: JSON.parse(text) };
  } catch (error) {
    return { ok: false, error: (error as SyntaxError).message };
  }
}

/** The offset of the quote that ends the JSON string at `open`, or the text's length if there is none. */
export function closingQuoteAt(json: string, open: number): number {
  for (let at = json.indexOf('"', open + 1); at >= 0; at = json.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (json[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return json.length;
}

function sortKeys(_key: string, value: unknown): unknown {
  if (!isRecord(value)) return value;
  const keys = Object.keys(value).sort();
  // Assignment is far quicker, but with this key it would set the prototype.
  if (keys.includes('__proto__')) return Object.fromEntries(keys.map((key) => [key, value[key]]));
  const sorted: Record<string, unknown> = {};
  for (const key of keys) sorted[key] = value[key];
  return sorted;
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, sortKeys) ?? 'null';
}

export interface JsonLimits {
  characters: number;
  depth: number;
}

/** Describes the first limit that a value exceeds, and stops there. A cycle counts as too deep. */
export function exceededLimit(value: unknown, limits: JsonLimits): string | undefined {
  let characters = 0;
  const visit = (inner: unknown, depth: number): string | undefined => {
    characters += typeof inner === 'string' ? inner.length : 1;
    if (characters > limits.characters) return `over ${limits.characters.toLocaleString('en')} characters`;
    if (typeof inner !== 'object' || inner === null) return undefined;
    if (depth >= limits.depth) return `nested more than ${limits.depth} levels deep`;
    if (!Array.isArray(inner)) characters += Object.keys(inner).join('').length;
    for (const child of Array.isArray(inner) ? inner : Object.values(inner)) {
      const problem = visit(child, depth + 1);
      if (problem) return problem;
    }
    return undefined;
  };
  return visit(value, 0);
}

/** Like `JSON.stringify`, but it keeps what that would drop or refuse: a Set, a Map, a BigInt, infinity. */
export function toJsonText(value: unknown): string {
  const keep = (_key: string, inner: unknown): unknown => {
    if (inner instanceof Map) return Object.fromEntries(inner);
    if (typeof inner === 'number' && !Number.isFinite(inner)) return String(inner);
    return inner instanceof Set ? [...inner] : typeof inner === 'bigint' ? String(inner) : inner;
  };
  return JSON.stringify(value, keep) ?? '';
}

/** Copies a value with each string and key rewritten. `replaceValue` can replace the whole value under a key. */
export function mapStrings<Value>(
  value: Value,
  rewrite: (text: string) => string,
  replaceValue?: (key: string) => string | undefined,
): Value {
  function visit(node: unknown): unknown {
    if (typeof node === 'string') return rewrite(node);
    if (Array.isArray(node)) return node.map(visit);
    if (!isRecord(node)) return node;
    return Object.fromEntries(
      Object.entries(node).map(([key, inner]) => [rewrite(key), replaceValue?.(key) ?? visit(inner)]),
    );
  }
  return visit(value) as Value;
}
