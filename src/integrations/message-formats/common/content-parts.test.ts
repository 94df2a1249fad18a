import { expect, it } from 'vitest';
import { groupTextParts } from './content-parts.ts';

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
  const toParts = (texts: string[]) => texts.map((text) => ({ text }));
  expect(groupTextParts(toParts(blocks))).toEqual(groups.map(toParts));
});
