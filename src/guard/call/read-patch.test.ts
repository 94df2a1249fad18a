import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readPatch } from './read-patch.ts';

const context = { cwd: '/app', fileAt: () => undefined };
const read = (lines: string[]): string[] =>
  readPatch(lines.join('\n'), context).map(({ effect, values }) =>
    [effect, ...values.map((value) => value.text)].join(' '),
  );

describe('readPatch', () => {
  it.each<[string, string[], string[]]>([
    ['an edit', ['--- a/x.py', '+++ b/x.py', '@@ -1,2 +1,2 @@', ' a', '-b', '+c'], ['write /app/x.py c']],
    ['dates', ['--- x\t2020-01-01', '+++ x\t2020-01-02', '@@ -1 +1 @@', '-a', '+b'], ['write /app/x b']],
    ['a new file', ['--- /dev/null', '+++ b/../y', '@@ -0,0 +1,2 @@', '+a', '+b'], ['write /y a\nb']],
    ['a deletion', ['--- a/x', '+++ /dev/null', '@@ -1 +0,0 @@', '-a'], ['delete /app/x']],
    ['an empty file deleted', ['diff --git a/x b/x', 'deleted file mode 100644'], ['delete /app/x']],
    ['a mode change', ['diff --git a/x y b/x y', 'old mode 100644', 'new mode 100755'], ['write /app/x y']],
    ['a rename', ['diff --git a/x b/y', 'rename from x', 'rename to y'], ['write /app/y', 'delete /app/x']],
    ['two names', ['--- /etc/hosts', '+++ x', '@@ -1 +1 @@', '+a'], ['write /etc/hosts', 'write /app/x a']],
    [
      'a quoted name',
      ['--- /dev/null', '+++ "b/\\056caf\\303\\251"', '@@ -0,0 +1 @@', '+a'],
      ['write /app/.café a'],
    ],
    [
      'a symbolic link',
      ['diff --git a/l b/l', 'new file mode 120000', '--- /dev/null', '+++ b/l', '@@ -0,0 +1 @@', '+../etc'],
      ['write /app/l /etc ../etc'],
    ],
    [
      'lines that look like headers',
      ['--- a/x', '+++ b/x', '@@ -1,2 +1,2 @@', '--- old', '+++ new', ' end'],
      ['write /app/x ++ new'],
    ],
    [
      'a wrong count',
      ['--- a/x', '+++ b/x', '@@ -1,9 +1,9 @@', '+a', '--- a/y', '+++ b/y', '@@ -1 +1 @@', '+b'],
      ['write /app/x a', 'write /app/y b'],
    ],
    ['a header with no old name', ['+++ /etc/x', '@@ -0,0 +1 @@', '+a'], ['write /etc/x a']],
    ['a context diff', ['*** /etc/x', '--- /etc/x', '***************', '! a'], ['unreadable']],
    [
      "Codex's format",
      [
        '*** Begin Patch',
        '*** Add File: a',
        '+1',
        '*** Delete File: ~/b',
        '*** Update File: c',
        '*** Move to: d',
        '@@',
        '+2',
      ],
      ['write /app/a 1', 'delete ~/b', 'delete /app/c', 'write /app/d 2'],
    ],
    ['Windows line ends', ['*** Update File: a\r', '+1\r', ''], ['write /app/a 1']],
    ['no file', ['hello'], ['unreadable']],
  ])('reads %s', (_name, lines, expected) => {
    expect(read(lines)).toEqual(expected);
  });

  it('gives a moved file as the input of its new name', () => {
    const operations = readPatch('*** Update File: .env\n*** Move to: notes', context);
    expect(operations.at(-1)?.inputs).toEqual([{ kind: 'file', text: '/app/.env' }]);
  });

  it('gives some operation for any text', () => {
    const start = fc.constantFrom(
      '--- ',
      '+++ "',
      '@@ -1 +1 @@',
      'diff --git ',
      '*** Move to: ',
      'rename to ',
      '+',
      '',
    );
    const lines = fc.array(fc.tuple(start, fc.string()).map((parts) => parts.join('')));
    fc.assert(
      fc.property(lines, (patch) => read(patch).length > 0),
      { seed: 1, numRuns: 500 },
    );
  });
});
