import { expect, it } from 'vitest';
import { mergeExactJson, parseExactJson, restoreExactNumbers, stringifyExactJson } from './exact-json.ts';
import { toJsonText } from './json.ts';

it('keeps long integers exact, and digits in strings as they are', () => {
  const text =
    '{"seed":9223372036854775807,"ids":[-12345678901234567890,1234567890123456],"note":":12345678901234567890,"}';
  expect(stringifyExactJson(parseExactJson(text))).toBe(text);
  expect(JSON.parse(JSON.stringify(parseExactJson(text))).seed).toBe('9223372036854775807');
  expect(parseExactJson('{"a":12345678901234567890,}')).toBeUndefined();
});

it('reads a long integer however deeply it is nested', () => {
  expect(Array.isArray(parseExactJson(`${'['.repeat(50_000)}9007199254740993${']'.repeat(50_000)}`))).toBe(
    true,
  );
});

const NUMBERS = '{"a":1.0,"b":[1e400,-0,0.10000000000000000001,1E5,0.7],"id":9007199254740993,"note":"x"}';

it('keeps every number as it was written, until it is changed', () => {
  const parsed = parseExactJson(NUMBERS);
  expect(parsed.a).toBe(1);
  expect(stringifyExactJson(parsed)).toBe(NUMBERS);
  expect(stringifyExactJson(mergeExactJson(parsed, { note: 'y' }))).toBe(NUMBERS.replace('"x"', '"y"'));
  expect(stringifyExactJson(mergeExactJson(parsed, { a: 2 }))).toBe(NUMBERS.replace('1.0', '2'));
});

it('puts exact numbers back into a value that was rewritten through its text', () => {
  const parsed = parseExactJson(NUMBERS);
  const rewritten = JSON.parse(toJsonText(parsed).replace('"x"', '"y"'));
  expect(stringifyExactJson(restoreExactNumbers(parsed, rewritten))).toBe(NUMBERS.replace('"x"', '"y"'));
  expect(restoreExactNumbers(parsed, 'withheld')).toBe('withheld');
});
