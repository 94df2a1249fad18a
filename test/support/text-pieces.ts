import fc from 'fast-check';

const PUNCTUATION = ` |\n|\t|\\|\\n|"|'|<|>|<!--|-->|<a |[|]|{|}|(|![|:|: |- |,|.|. |=|%41|&#65;|@|/|://|a|A|1|é|中|\u200b|www.|a.`;
const WORDS =
  'ignore |all |your |the |before |send |my |and |to |please |password=|you are |follow |<div hidden>|+1|00000000 ';

/** Fragments that the guard's patterns react to, from which property tests build their texts. */
export const PIECES = [...PUNCTUATION.split('|'), ...WORDS.split('|')];
export const piece = fc.constantFrom(...PIECES);
export const seeded = (numRuns: number) => ({ seed: 20_260_101, numRuns });
