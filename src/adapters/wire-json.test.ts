import { expect, it } from 'vitest';
import { parseWire, stringifyWire } from './wire-json.ts';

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
