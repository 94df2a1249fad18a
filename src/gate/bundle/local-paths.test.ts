import { expect, it } from 'vitest';
import { hideAllPaths, hidePaths, hidePathsInLock } from './local-paths.ts';
import { readLock } from './sbom/sbom.ts';

it.each([
  ['Read /home/ana/private/notes.txt, please', 'Read [folder]/notes.txt, please'],
  ['cd /home/ana && ls', 'cd [folder]/ && ls'],
  ['"/Users/ana/Library/Application Support/app/a.db"', '"[folder]/a.db"'],
  ['/home/ana/tax returns/2025.pdf', '[folder]/2025.pdf'],
  ['C:\\Users\\Ana Lima\\Program Files (x86)\\a.exe', '[folder]/a.exe'],
  ['{"path":"C:\\\\Users\\\\ana\\\\a.txt"}', '{"path":"[folder]/a.txt"}'],
  ['\\\\files\\ana\\a.txt', '[folder]/a.txt'],
  ['~/private/a.txt and ../../ana/b.txt', '[folder]/a.txt and [folder]/b.txt'],
  ['file:///home/ana/a.txt', 'file://[folder]/a.txt'],
  ['sqlite:////home/ana/a.db', 'sqlite://[folder]/a.db'],
  ['PATH=/home/ana/bin:/opt/ana/bin', 'PATH=[folder]/bin:[folder]/bin'],
  ['^\\/home\\/ana\\/a.txt', '^[folder]/a.txt'],
  ['/srv/zoë/日記/a.txt', '[folder]/a.txt'],
  ['请读/home/ana/a.txt 和C:\\Users\\ana\\b.txt', '请读[folder]/a.txt 和[folder]/b.txt'],
  ['cc -I/home/ana/include </Users/ana/a.c', 'cc -I[folder]/include <[folder]/a.c'],
  ['first\\n/home/ana/a.txt', 'first\\n[folder]/a.txt'],
  ['vscode://file/home/ana/a.ts', 'vscode://file[folder]/a.ts'],
  ['$HOME/private/a.txt', '[folder]/a.txt'],
])('hides the folders in %s', (text, hidden) => {
  expect(hidePaths(text)).toBe(hidden);
  expect(hidePaths(hidden)).toBe(hidden);
});

it.each([
  'https://a.example:8080/orders/7/items',
  'yes/no/maybe on 1/2/2025, or 3 / 4',
  '/help',
  '是/否/其他',
  'pages/home/a.ts',
  'src/core/a.ts and ./a/b.txt',
  '<b>bold</b>',
  '20260101-101500-ab12/3/4',
  'openai-compatible:team/model',
  '\\d+\\.\\d+\\s',
])('leaves %s', (text) => {
  expect(hidePaths(text)).toBe(text);
});

it('hides paths in keys and nested values', () => {
  expect(hideAllPaths({ '/home/ana/a': [{ id: '/home/ana/b' }, 1, null] })).toEqual({
    '[folder]/a': [{ id: '[folder]/b' }, 1, null],
  });
});

it("keeps an npm lock's packages and edges when it hides their folders", () => {
  const link = (resolved) => ({ resolved, link: true });
  const packages = {
    '': {
      dependencies: { a: 'file:/home/ana/one/lib', b: 'file:C:\\Users\\ana\\lib', c: 'file:../shared/c' },
    },
    '../../home/ana/one/lib': { version: '1.0.0', dependencies: { d: '1' } },
    '../../home/ana/one/lib/node_modules/d': { version: '1.0.0' },
    '../../home/ana/two/lib': { version: '2.0.0' },
    '../shared/c': { version: '3.0.0' },
    'node_modules/a': link('../../home/ana/one/lib'),
    'node_modules/b': link('../../home/ana/two/lib'),
    'node_modules/c': link('../shared/c'),
    'node_modules/e': { version: '1.0.0', resolved: 'git+file:///home/ana/e#abc123', deprecated: 'Use "/x"' },
  };
  const hidden = hidePathsInLock('web/package-lock.json', JSON.stringify({ lockfileVersion: 3, packages }));
  expect(hidden).not.toMatch(/ana|home|Users/);
  expect(hidden).toContain('file:../shared/c');
  const lock = readLock('package-lock.json', Buffer.from(hidden));
  expect([lock.packages.length, lock.direct.length]).toEqual([5, 3]);
  expect(lock.packages[0].dependencies).toEqual(['pkg:npm/d@1.0.0']);
  expect(decodeURIComponent(lock.packages[4].purl)).toMatch(/vcs_url=git\+file:\[folder-\d]\/e@abc123/);
});

it('hides the paths of a uv lock, in either kind of quotes', () => {
  const lines = (...paths) =>
    `a = { path = "${paths[0]}" }\nb = { editable = '${paths[1]}' }\nc = { url = "file:${paths[2]}", virtual = "." }`;
  expect(hidePathsInLock('uv.lock', lines('/home/ana/a.whl', 'C:\\Users\\ana', "///srv/ana's/c.whl"))).toBe(
    lines('[folder-1]/a.whl', '[folder-2]', '[folder-3]/c.whl'),
  );
});
