import { realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { realPath } from './real-path.ts';

function linkedFolder() {
  const root = realpathSync(scratchFolder({ 'work/notes.txt': '', 'other/deep/key': '' }));
  const links = {
    'work/out': '../other/deep',
    'work/absolute': join(root, 'other'),
    'work/twice': 'out',
    'work/dangling': '../other/new/file',
    'work/loop': 'loop',
  };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(root, path));
  return root;
}

it.each([
  ['work/notes.txt', 'work/notes.txt'],
  ['work/new/file', 'work/new/file'],
  ['work/out/key', 'other/deep/key'],
  ['work/absolute/deep/./new', 'other/deep/new'],
  ['work/twice/key', 'other/deep/key'],
  ['work/dangling', 'other/new/file'],
  ['work/out/../beside', 'other/beside'],
  ['work/new/../out/key', 'other/deep/key'],
  ['work/notes.txt/below', 'work/notes.txt/below'],
  ['work/loop/file', 'work/loop/file'],
  ['work/nul\0/file', 'work/nul\0/file'],
])('resolves %j to %j', (given, expected) => {
  const root = linkedFolder();
  expect(realPath(`${root}/${given}`)).toBe(`${root}/${expected}`);
});

it.each(['/', 'relative/path', '/dev/stderr', '/proc/self/cwd'])('keeps %s', (path) => {
  expect(realPath(path)).toBe(path);
});

it('resolves a path of any length', () => {
  const root = linkedFolder();
  const rest = '/a'.repeat(500_000);
  expect(realPath(`${root}/work/out${rest}`) === `${root}/other/deep${rest}`).toBe(true);
});
