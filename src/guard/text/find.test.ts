import { expect, it } from 'vitest';
import { commandFinder } from './find.ts';

it('finds a command whatever its quotes, but not one that goes on past the end of the text', () => {
  expect(commandFinder('rm file11')('run rm "file11"')).toMatchObject([{ start: 4, isWhole: true }]);
  expect(commandFinder('rm file11')('rm file1')).toEqual([]);
});
