import { expect, it } from 'vitest';
import { mergeWire, parseWire, stringifyWire, withNumbersOf } from './exact-json.ts';
import { toJsonText } from './json.ts';

it('keeps long integers exact, and digits in strings as they are', () => {
  const text =
    '{"seed":9223372036854775807,"ids":[-12345678901234567890,1234567890123456],"note":":12345678901234567890,"}';
  expect(stringifyWire(parseWire(text))).toBe(text);
  expect(JSON.parse(JSON.stringify(parseWire(text))).seed).toBe('9223372036854775807');
  expect(parseWire('{"a":12345678901234567890,}')).toBeUndefined();
});

it('reads a long integer however deeply it is nested', () => {
  expect(Array.isArray(parseWire(`${'['.repeat(50_000)}9007199254740993${']'.repeat(50_000)}`))).toBe(true);
});

const NUMBERS = '{"a":1.0,"b":[1e400,-0,0.10000000000000000001,1E5,0.7],"id":9007199254740993,"note":"x"}';

it('keeps every number as it was written, until it is changed', () => {
  const parsed = parseWire(NUMBERS);
  expect(parsed.a).toBe(1);
  expect(stringifyWire(parsed)).toBe(NUMBERS);
  expect(stringifyWire(mergeWire(parsed, { note: 'y' }))).toBe(NUMBERS.replace('"x"', '"y"'));
  expect(stringifyWire(mergeWire(parsed, { a: 2 }))).toBe(NUMBERS.replace('1.0', '2'));
});

it('puts exact numbers back into a value that was rewritten through its text', () => {
  const parsed = parseWire(NUMBERS);
  const rewritten = JSON.parse(toJsonText(parsed).replace('"x"', '"y"'));
  expect(stringifyWire(withNumbersOf(parsed, rewritten))).toBe(NUMBERS.replace('"x"', '"y"'));
  expect(withNumbersOf(parsed, 'withheld')).toBe('withheld');
});
