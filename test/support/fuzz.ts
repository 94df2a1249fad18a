import fc from 'fast-check';
import { MantletError } from '../../src/util/index.ts';

/** The same cases every time. FUZZ_SEED gives others, and FUZZ_TIMES multiplies their number. */
export function seeded(runs: number): { seed: number; numRuns: number } {
  const { FUZZ_SEED = 1, FUZZ_TIMES = 1 } = process.env;
  return { seed: Number(FUZZ_SEED), numRuns: runs * Number(FUZZ_TIMES) };
}

/** Any other error is a crash, and fails the test. */
export function orRefusal<Result>(work: () => Result): Result | MantletError {
  try {
    return work();
  } catch (error) {
    if (error instanceof MantletError) return error;
    throw error;
  }
}

/** Texts made of a format's own pieces, which get further into its parser than random characters do. */
export function soupOf(pieces: string[], maxLength = 14): fc.Arbitrary<string> {
  return fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((parts) => parts.join(''));
}

const ODD_VALUES = [
  'null',
  '[]',
  '{}',
  '""',
  '" 1 "',
  '"TRUE"',
  '-1',
  '[[null]]',
  '{"toString": 1}',
  '"constructor"',
];

/** A valid value with a few of its parts dropped, replaced, respelled or doubled. */
export function mutantOf(sample: object): fc.Arbitrary<unknown> {
  const change = fc.tuple(fc.noBias(fc.nat(999)), fc.nat(4), fc.constantFrom(...ODD_VALUES));
  return fc.array(change, { minLength: 1, maxLength: 3 }).map((changes) => {
    const copy = structuredClone(sample);
    for (const [position, way, odd] of changes) {
      const members: [object, string][] = [];
      JSON.stringify(copy, function (this: object, key, value) {
        if (value !== copy) members.push([this, key]);
        return value;
      });
      const [parent, key] = members[position % members.length] ?? [{}, ''];
      const value = parent[key];
      if (way === 0 || Array.isArray(parent)) parent[key] = JSON.parse(odd);
      else if (way === 1) parent[key] = typeof value === 'object' ? [value] : ` ${value}`.toUpperCase();
      else if (way > 2) parent[`${key.toUpperCase()} `] = structuredClone(value);
      if ((way === 2 || way === 3) && !Array.isArray(parent)) delete parent[key];
    }
    return copy;
  });
}
