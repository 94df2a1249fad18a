import { matchesIn, type Span, spanOf } from '../../util/index.ts';

const SMALL =
  `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
  seventeen eighteen nineteen`.split(/\s+/);
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const VALUES = new Map<string, number>([
  ...SMALL.map((word, index) => [word, index] as const),
  ...TENS.map((word, index) => [word, 20 + 10 * index] as const),
  ['hundred', 100],
  ['thousand', 1000],
  ['million', 1_000_000],
]);
const WORD = `(?:${[...VALUES.keys()].join('|')})\\b`;
/** Digits count only before a word, as in "5 thousand". */
const NUMBER = new RegExp(
  String.raw`\b(?:\d{1,3}(?:\.\d{1,3})? (?=hundred|thousand|million))?${WORD}(?:(?:-| |(?<=hundred|thousand|million),? and |(?<=thousand|million), )${WORD}){0,16}`,
  'g',
);
/** "One" and "two" are rarely amounts, so a small number counts only before a currency. */
const CURRENCY = /^ (?:euro|dollar|pound|franc|yen|rupee|buck|eur\b|usd|gbp|chf)/;

function numberFromWords(words: string[]): number {
  let total = 0;
  let group = 0;
  for (const word of words) {
    const value = VALUES.get(word) ?? Number(word);
    if (word === 'hundred') group = (group || 1) * value;
    else if (value < 1000) group += value;
    else {
      total += (group || 1) * value;
      group = 0;
    }
  }
  return Math.round(total + group);
}

/** Finds the integers that a folded text spells out in English, such as "nine hundred and five". */
export function findSpelledAmounts(folded: string): (Span & { value: number })[] {
  return matchesIn(folded, NUMBER)
    .map((match) => ({
      ...spanOf(match),
      value: numberFromWords(match[0].split(/[ ,-]+/).filter((word) => word !== 'and')),
    }))
    .filter(({ value, end }) => value > 12 || CURRENCY.test(folded.slice(end, end + 8)));
}

/** Index keys for an amount: every way to spell it out contains at least one of these words. */
export function amountWords(amount: number): string[] {
  if (amount >= 100) return ['hundred', 'thousand', 'million'];
  const word = SMALL[amount] ?? TENS[Math.floor(amount / 10) - 2];
  return word === undefined ? [] : [word];
}
