import { MantletError } from './errors.ts';
import { suggest } from './validate.ts';

/** Longer text is no name, and copying 100 MB of it for each step would fill the heap. */
const LONGEST_NAME = 10_000;

/** Letter case, accents and stray spaces do not matter in a name, and `_` equals `-`. */
export function plainName(name: string): string {
  if (name.length > LONGEST_NAME) return name;
  return name
    .normalize('NFD')
    .replace(/\p{M}/gu, '')
    .trim()
    .toLowerCase()
    .replace(/[\s_,]+/g, '-');
}

/** The one of `known` that `name` stands for. `kind` names it in the error. */
export function knownName<Name extends string>(kind: string, name: string, known: readonly Name[]): Name {
  const found = known.find((each) => each === plainName(name));
  if (found) return found;
  throw new MantletError(`Unknown ${kind} "${name}".`, { hint: suggest(name, known) });
}

export function keysOf<Key extends string>(record: Record<Key, unknown>): Key[] {
  return Object.keys(record) as Key[];
}
