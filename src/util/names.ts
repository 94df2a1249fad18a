import { closest, distance } from 'fastest-levenshtein';
import { MantletError } from './errors.ts';
import { isRecord } from './json.ts';

// Matches the names that people type, in which letter case, accents and stray spaces do not matter.

/** Longer text is not a name, and copying 100 MB of it for each step of normalizing would fill the heap. */
const MAX_NAME_LENGTH = 10_000;
const MAX_SUGGESTIONS = 30;

/** The form in which names are compared: `" Max_Calls"` becomes `"max-calls"`. */
export function normalizeName(name: string): string {
  if (name.length > MAX_NAME_LENGTH) return name;
  return name
    .normalize('NFD')
    .replace(/\p{M}/gu, '')
    .trim()
    .toLowerCase()
    .replace(/[\s_,]+/g, '-');
}

export function sameName(a: PropertyKey | undefined, b: PropertyKey | undefined): boolean {
  return a === b || (typeof a === 'string' && typeof b === 'string' && normalizeName(a) === normalizeName(b));
}

/** The value under `key`, however the key is spelled. */
export function fieldOf(value: unknown, key: string): unknown {
  if (!isRecord(value)) return undefined;
  const written = Object.hasOwn(value, key) ? key : Object.keys(value).find((name) => sameName(name, key));
  return written === undefined ? undefined : value[written];
}

/** The value at `path`, however its keys are spelled. */
export function fieldAt(value: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce(
    (node, step) => (Array.isArray(node) ? node[Number(step)] : fieldOf(node, String(step))),
    value,
  );
}

/** The entry of `known` that `name` means. The error calls it a `kind`, such as "provider". */
export function resolveName<Name extends string>(kind: string, name: string, known: readonly Name[]): Name {
  const found = known.find((candidate) => candidate === normalizeName(name));
  if (found) return found;
  throw new MantletError(`Unknown ${kind} "${name}".`, { hint: spellingHint(name, known) });
}

/** The hint for an unknown word: the closest known one, or else a list of them. */
export function spellingHint(word: string, known: readonly string[]): string {
  if (known.length === 0) return 'Check its spelling.';
  const best = closest(word, known) ?? '';
  const isNear = distance(word.toLowerCase(), best.toLowerCase()) <= Math.max(2, word.length / 3);
  const listed = known.length > MAX_SUGGESTIONS ? [...known.slice(0, MAX_SUGGESTIONS), '…'] : known;
  return isNear ? `Did you mean "${best}"?` : `Expected one of: ${listed.join(', ')}.`;
}
