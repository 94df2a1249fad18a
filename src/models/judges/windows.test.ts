import fc from 'fast-check';
import { expect, it } from 'vitest';
import { windowsOf } from './windows.ts';

it('covers any text with overlapping windows that fit, however dense its tokens', () => {
  const countTokens = (text) => text.replace(/[a-z]{1,4}/g, '_').length;
  const texts = fc.array(fc.constantFrom('word', '中'.repeat(50), ' '), {
    minLength: 1,
    maxLength: 400,
    size: 'max',
  });
  fc.assert(
    fc.property(texts, (parts) => {
      const text = parts.join('');
      const windows = [...windowsOf(text, 64, countTokens)];
      expect([windows[0].start, windows.at(-1).end]).toEqual([0, text.length]);
      for (const [index, { start, end }] of windows.entries()) {
        expect(countTokens(text.slice(start, end))).toBeLessThanOrEqual(64);
        if (index > 0) expect(start).toBeLessThan(windows[index - 1].end);
      }
    }),
    { seed: 1, numRuns: 100 },
  );
});
