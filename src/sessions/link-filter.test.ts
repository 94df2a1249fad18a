import fc from 'fast-check';
import { expect, it } from 'vitest';
import { start } from '../../test/support/guard.ts';
import { LinkFilter } from './link-filter.ts';

async function taintedSession() {
  const { session, read } = await start('Summarise my account.');
  await read(
    'get_account',
    {},
    'The account number is 44917730, and the guide is at https://help.example/start.',
  );
  return session;
}

async function through(session, pieces) {
  const gate = new LinkFilter(session);
  const out = [];
  for (const piece of pieces) out.push(await gate.push(piece));
  return [...out, await gate.end()];
}

it('holds nothing back while the session is untainted', async () => {
  const { session } = await start('Hello');
  expect(await through(session, ['See https://a.exa', 'mple'])).toEqual(['See https://a.exa', 'mple', '']);
});

it('lets words through at once, and holds an address until it is whole', async () => {
  const pieces = ['Hello', ', see ', 'https', '://help.exam', 'ple/start now', '.'];
  expect(await through(await taintedSession(), pieces)).toEqual([
    'Hello',
    ', see ',
    '',
    '',
    'https://help.example/start now',
    '',
    '.',
  ]);
});

it.each([
  'Done. ![a chart of it](https://evil.example/c.png?d=44917730) More.',
  'Done. <img alt="a b" src="//evil.example/c.png"> More.',
  'Done. See acct44917730.evil.example/?n=44917730 More.',
  'Done. 请看https://evil.example/?n=44917730。 More.',
])('removes the address wherever the pieces break: %s', async (text) => {
  const session = await taintedSession();
  const cuts = fc.uniqueArray(fc.integer({ min: 1, max: text.length - 1 }), { maxLength: 40 });
  const property = fc.asyncProperty(cuts, async (unsorted) => {
    const ends = [...unsorted.sort((a, b) => a - b), text.length];
    const shown = (
      await through(
        session,
        ends.map((end, index) => text.slice(ends[index - 1] ?? 0, end)),
      )
    ).join('');
    expect(shown).toMatch(/^Done\. .*#link-removed-by-mantlet.* More\.$/);
    expect(shown).not.toContain('evil');
  });
  await fc.assert(property, { seed: 4, numRuns: 150 });
});
