import { expect, it } from 'vitest';
import { rewriteJson } from './rewrite-json.ts';

it('reads a string with millions of escapes', () => {
  const json = JSON.stringify({ log: '\n'.repeat(7_000_000), last: 'a"\\' });
  const rewritten = rewriteJson(json, (value, { key }) => (key === 'log' ? `${value.length}` : value));
  expect(JSON.parse(rewritten)).toEqual({ log: '7000000', last: 'a"\\' });
});
