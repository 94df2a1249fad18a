import { replaceSpans } from '../index.ts';
import { findNamedValues } from './named-values.ts';
import { findByPattern } from './patterns.ts';
import { type Confidence, HIDDEN_SECRET, type Secret } from './secret.ts';
import { findInTables } from './tables.ts';

const RANK: Record<Confidence, number> = { likely: 0, high: 1, certain: 2 };

/** The secrets of at minimum this confidence, in time linear in the text. They are in no order, and may overlap. */
export function findSecrets(text: string, minimum: Confidence = 'likely'): Secret[] {
  if (text.length < 8) return [];
  const byPattern = findByPattern(text);
  const ends = new Map(byPattern.map(({ start, end }) => [start, end]));
  // A token's pattern says where it ends, so a named value that only adds punctuation to it is dropped.
  const named = (minimum === 'certain' ? [] : findNamedValues(text).concat(findInTables(text))).filter(
    ({ start, end }) => !/^[^\w=]{1,3}$/.test(text.slice(ends.get(start) ?? end, end)),
  );
  return byPattern.concat(named).filter(({ confidence }) => RANK[confidence] >= RANK[minimum]);
}

/** Unlike a `Redactor`, this keeps no state, so the same text always gives the same result. */
export function hideSecrets(text: string, minimum: Confidence, replacement = HIDDEN_SECRET): string {
  const edits = findSecrets(text, minimum).map((secret) => ({ ...secret, replacement }));
  return replaceSpans(text, edits);
}

/** For messages and other prose that outsiders will read. */
export const hideLikelySecrets = (text: string): string => hideSecrets(text, 'likely');

/** For text that must stay usable, such as a lock file. */
export const hideCertainSecrets = (text: string): string => hideSecrets(text, 'certain');
