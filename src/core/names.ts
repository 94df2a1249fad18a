import { MantletError } from './errors.ts';
import { suggest } from './validate.ts';

/** Letter case, accents and stray spaces do not matter in a name, and `_` equals `-`. */
export function plainName(name: string): string {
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
