import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { replaceFile } from './write-file.ts';

it('replaces a file through a link, and keeps a mode that the umask would narrow', async () => {
  const folder = scratchFolder({ file: 'old' });
  const [file, link] = [join(folder, 'file'), join(folder, 'link')];
  chmodSync(file, 0o666);
  symlinkSync(file, link);
  await replaceFile(link, ['n', 'ew']);
  expect([readFileSync(file, 'utf8'), statSync(file).mode & 0o777]).toEqual(['new', 0o666]);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
});

it('lets two writes of one file overlap, and keeps one of them whole', async () => {
  const folder = scratchFolder();
  await Promise.all(['aaa', 'bbb'].map((text) => replaceFile(join(folder, 'file'), [...text])));
  expect(readdirSync(folder)).toEqual(['file']);
  expect(readFileSync(join(folder, 'file'), 'utf8')).toMatch(/^(?:aaa|bbb)$/);
});

it('says so when the path leads through a file', async () => {
  const path = join(scratchFolder({ file: '' }), 'file', 'inner');
  await expect(replaceFile(path, ['text'])).rejects.toThrow(`Cannot write ${path}`);
});
