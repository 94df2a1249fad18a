import { mapTexts } from '../../core/map-texts.ts';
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
  return mapTexts(value, hide, (key) => (isSecretKey(key) ? REDACTED : undefined));
}
