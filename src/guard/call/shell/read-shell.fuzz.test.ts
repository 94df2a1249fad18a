import fc from 'fast-check';
import { parse } from 'unbash';
import { expect, it } from 'vitest';
import { PROGRAMS } from '../programs/all-programs.ts';
import { readPowerShell, readShell } from './read-shell.ts';

const context = { cwd: '/app', fileAt: () => undefined };
const SYNTAX = `; | && & ( ) { } $( <( \` " ' < > <<E E <<< $a a=b $@ {a,b} * \\ [[ ]] $(( )) \${ if then fi for in do done f() f
  -c -e -rf -- - --help @- . ~ / x.example sh eval cd find -exec xargs printf %s run iex constructor __proto__`;
const programs = Object.keys(PROGRAMS).flatMap((names) => names.split(/\s+/));
const word = fc.oneof(
  { weight: 3, arbitrary: fc.constantFrom(...SYNTAX.split(/\s+/), '\n') },
  fc.constantFrom(...programs),
  fc.string({ maxLength: 4 }),
);
const command = fc.array(word, { maxLength: 12 }).map((words) => words.join(' '));

it('reads any text, and calls what does not parse unreadable', () => {
  fc.assert(
    fc.property(command, (text) => {
      readPowerShell(text, context);
      const effects = readShell(text, context).map(({ effect }) => effect);
      if (parse(text).errors?.length) expect(effects).toContain('unreadable');
    }),
    { seed: 1, numRuns: 3000 },
  );
});

it.each([
  ['nested substitutions', `${'$('.repeat(5000)}a${')'.repeat(5000)}`],
  ['substitutions that are never closed', '$('.repeat(150_000)],
  ['nested loops', `${'for a in 1 2 3 4 5 6 7 8; do '.repeat(12)}ls${'; done'.repeat(12)}`],
  ['braces', `echo ${'{a,b}'.repeat(40)}`],
  ['a variable that doubles', `a=aa; ${'a=$a$a; '.repeat(60)}`],
  ['a stream that doubles', `echo a${' | { cat; cat; }'.repeat(60)}`],
  ['functions that call each other', 'f() { g; g; }; g() { f; f; }; f'],
  ['an eval of itself', `a='eval $a'; eval $a`],
  ['a long sed script', `sed '${'s/'.repeat(200_000)}'`],
  ['a long path', `cat ${'a/'.repeat(200_000)}`],
  ['long arguments', `git branch ${'-d '.repeat(200_000)}`],
])('gives up on %s', (_name, text) => {
  expect(readShell(text, context).at(-1)?.effect).toBe('unreadable');
});
