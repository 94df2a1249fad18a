import { isRecord } from './json.ts';

/** A copy with each string and key rewritten. What `standIn` gives for a key takes the place of its whole value. */
export function mapTexts<Value>(
  value: Value,
  rewrite: (text: string) => string,
  standIn?: (key: string) => string | undefined,
): Value {
  function visit(inner: unknown): unknown {
    if (typeof inner === 'string') return rewrite(inner);
    if (Array.isArray(inner)) return inner.map(visit);
    if (!isRecord(inner)) return inner;
    return Object.fromEntries(
      Object.entries(inner).map(([key, each]) => [rewrite(key), standIn?.(key) ?? visit(each)]),
    );
  }
  return visit(value) as Value;
}
