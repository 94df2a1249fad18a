import { expect, it } from 'vitest';
import { createValueHider } from './hide-values.ts';

it('hides the whole of a value that contains another, and reads no value as a pattern', () => {
  expect(createValueHider(['a.c', 'a.c+long'], '*')('a.c+long a.c abc A.C')).toBe('* * abc A.C');
  expect(createValueHider(['a.c'], '*', { ignoreCase: true })('A.C')).toBe('*');
  expect(createValueHider([], '*')('text')).toBe('text');
});
