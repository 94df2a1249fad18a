import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { pythonRegex } from './python-regex.ts';

const SEARCH = `
import json, re, sys, warnings
warnings.simplefilter("ignore")
def search(pattern, texts):
    try:
        return [bool(re.search(pattern, text)) for text in texts]
    except re.error:
        return None
patterns, texts = json.load(sys.stdin)
print(json.dumps([search(pattern, texts) for pattern in patterns]))`;

const TEXTS = [
  'a',
  'ab',
  'aab\n',
  'A b',
  'a\nb',
  'é',
  '确认',
  '٣',
  '1-2',
  'a{2}',
  'a]',
  'a.b',
  'x\ry',
  'a_b c',
  '😀',
  'a#b',
  '-',
  '\\',
];
const PIECES =
  String.raw`a b é 确 . ^ $ * + ? | {2} {,1} {1,} { } ] - # \d \D \w \W \s \S \b \A \Z \. \- \\ \n \x61 \u00e9 \# [ab] [^a] [a-c] [\w-] [^\W_] [\d\S] []a] (a) (?:a|b) (?=b) (?!a) (?<=a) (?P<n>a)(?P=n) (a)\1 (?#note) *?`.split(
    ' ',
  );

it('matches as Python does', () => {
  const flags = fc.constantFrom('', '', '(?i)', '(?m)', '(?s)', '(?x)', '(?a)', '(?ms)');
  const pieces = fc.array(fc.constantFrom(...PIECES, ' '), { minLength: 1, maxLength: 4 });
  const patterns = fc
    .sample(fc.tuple(flags, pieces), { seed: 5, numRuns: 3000 })
    .map((item) => item.flat().join(''));
  const python = process.env.MANTLET_PYTHON || 'python3';
  const expected = JSON.parse(
    execFileSync(python, ['-X', 'utf8', '-c', SEARCH], { input: JSON.stringify([patterns, TEXTS]) }),
  );
  let compared = 0;
  for (const [index, pattern] of patterns.entries()) {
    // Possessive quantifiers and repeated assertions are refused, not misread.
    if (!expected[index] || /[*+?}] ?\+|\(\?[=!<][^)]*\) ?[*+?{]|note\) ?[*+?{]/.test(pattern)) continue;
    const regex = pythonRegex(pattern);
    expect(
      TEXTS.map((text) => regex.test(text)),
      pattern,
    ).toEqual(expected[index]);
    compared++;
  }
  expect(compared).toBeGreaterThan(2000);
});

it.each(['(', '[a', 'a\\', '\\q', 'a(?i)b', '(?>a)', 'a*+', '\\N{DASH}'])('refuses %s', (pattern) => {
  expect(() => pythonRegex(pattern)).toThrow(SyntaxError);
});

it.each(['(a)?b\\1', '(?:(a)|b)\\1', '(?P<n>a)*(?P=n)', '(a){0,2}\\1', '(?!(a))\\1', '(a)|\\1'])(
  'refuses %s, whose group may take no part',
  (pattern) => {
    expect(() => pythonRegex(pattern)).toThrow('may take no part');
  },
);

it.each(['(a|b)\\1', '(a?)\\1', '(?:(a)+\\1)?', '((a)b?)\\2'])('takes the reference in %s', (pattern) => {
  expect(pythonRegex(pattern).test('aa')).toBe(true);
});
