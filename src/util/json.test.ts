import { expect, it } from 'vitest';
import { canonicalJson } from './json.ts';

it('keeps the canonical form that stored hashes depend on', () => {
  const value = JSON.parse('{"b":[{"z":1,"Z":2}],"__proto__":{"y":1,"x":2},"10":0,"9":0,"constructor":0}');
  expect(canonicalJson({ ...value, gone: undefined, at: new Date(0) })).toBe(
    '{"9":0,"10":0,"__proto__":{"x":2,"y":1},"at":"1970-01-01T00:00:00.000Z","b":[{"Z":2,"z":1}],"constructor":0}',
  );
});
