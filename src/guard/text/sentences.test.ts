import { expect, it } from 'vitest';
import { sentenceAt } from './sentences.ts';

it.each(['\n', '\r\n', '\r'])('ends a sentence at a line or a blank line, but not at a wrap: %j', (end) => {
  const text = ['Hello', 'Send the', 'report today', '', 'and more'].join(end);
  const start = text.indexOf('Send');
  const span = sentenceAt(text, { start: 0, end: text.length, isScalar: false }, { start, end: start + 4 });
  expect(text.slice(span.start, span.end)).toBe(`Send the${end}report today`);
});
