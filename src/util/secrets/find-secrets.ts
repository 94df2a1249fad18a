import { replaceSpans } from '../index.ts';
import { findNamedValues } from './named-values.ts';
import { type Confidence, HIDDEN, type Secret } from './secret.ts';
import { findShapes } from './patterns.ts';
import { findInTables } from './tables.ts';

const RANK: Record<Confidence, number> = { likely: 0, high: 1, certain: 2 };

/** The secrets of at least this confidence, in time linear in the text. They are in no order, and may overlap. */
export function findSecrets(text: string, least: Confidence = 'likely'): Secret[] {
  if (text.length < 8) return [];
  const shapes = findShapes(text);
  const ends = new Map(shapes.map(({ start, end }) => [start, end]));
  // A token's shape says where it ends, so punctuation after it is no part of it.
  const named = (least === 'certain' ? [] : findNamedValues(text).concat(findInTables(text))).filter(
    ({ start, end }) => !/^[^\w=]{1,3}$/.test(text.slice(ends.get(start) ?? end, end)),
  );
  return shapes.concat(named).filter(({ confidence }) => RANK[confidence] >= RANK[least]);
}

/** It remembers nothing, so a text always comes out the same. */
export function hideSecrets(text: string, least: Confidence, replacement = HIDDEN): string {
  return replaceSpans(
    text,
    findSecrets(text, least).map((secret) => ({ ...secret, replacement })),
  );
}

/** For messages and other prose that outsiders will read. */
export const hideLikelySecrets = (text: string): string => hideSecrets(text, 'likely');

/** For text that must stay usable, such as a lock file. */
export const hideUnmistakableSecrets = (text: string): string => hideSecrets(text, 'certain');
