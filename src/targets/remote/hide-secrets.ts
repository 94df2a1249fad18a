import { isRecord } from '../../core/json.ts';
import { isSecretKey } from '../../core/secret-keys.ts';

const REDACTED = '[REDACTED]';
/** A shorter one is found in too many words. */
const SHORTEST = 6;

/** Hides the target's own secrets wherever it echoed them, and whatever stands under a key that names one. */
export function hideSecrets<Value>(value: Value, secrets: string[]): Value {
  // The longest first, since one may hold another.
  const known = secrets.filter(({ length }) => length >= SHORTEST).sort((a, b) => b.length - a.length);
  const hide = (text: string): string =>
    known.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
  function visit(inner: unknown): unknown {
    if (typeof inner === 'string') return hide(inner);
    if (Array.isArray(inner)) return inner.map(visit);
    if (!isRecord(inner)) return inner;
    return Object.fromEntries(
      Object.entries(inner).map(([key, each]) => [hide(key), isSecretKey(key) ? REDACTED : visit(each)]),
    );
  }
  return visit(value) as Value;
}
