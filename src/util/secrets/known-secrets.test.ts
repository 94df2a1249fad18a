import { expect, it } from 'vitest';
import { KnownSecrets } from './known-secrets.ts';

it('gives one span for a place at which many secrets start', () => {
  const known = new KnownSecrets();
  for (let pairs = 4; pairs <= 32; pairs++) known.add('a1'.repeat(pairs));
  expect(known.findIn('a1'.repeat(32)).filter(({ start }) => start === 0)).toEqual([{ start: 0, end: 64 }]);
});
