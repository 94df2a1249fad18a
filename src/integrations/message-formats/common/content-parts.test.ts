import { expect, it } from 'vitest';
import { groupBlocks } from '../group-blocks.ts';

const REMINDER = '<system-reminder>The list is empty.</system-reminder>';
const PASTED = '--- Content from referenced files ---';

it.each([
  ['no block', [], []],
  ['plain blocks as one text', ['Send it', 'to Ana.'], [['Send it', 'to Ana.']]],
  ['words between reminders apart', [REMINDER, 'Go.', REMINDER], [[REMINDER], ['Go.'], [REMINDER]]],
  ['files with their heading', ['Read it.', PASTED, 'A file'], [['Read it.'], [PASTED, 'A file']]],
  [
    'a mark that spans blocks whole',
    ['<untrusted-content>', 'A page', '</untrusted-content>'],
    [['<untrusted-content>', 'A page', '</untrusted-content>']],
  ],
])('gives %s', (_what, blocks, groups) => {
  expect(groupBlocks(blocks, String)).toEqual(groups);
});
