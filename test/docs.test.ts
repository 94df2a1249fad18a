import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';

const inFolder = (folder) =>
  readdirSync(folder, { recursive: folder === 'docs' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));
const PAGES = [...inFolder('.'), ...inFolder('docs')];
const proseOf = (page) => readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '');

/** As GitHub makes them from headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );

it('has no broken link in the manual', () => {
  const broken = PAGES.flatMap((page) =>
    [
      ...proseOf(page)
        .replace(/`[^`\n]*`/g, '')
        .matchAll(/\]\(([^):#\s]*)(?:#([^)]+))?\)/g),
    ].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

it('links to every page of the manual from the README', () => {
  const readme = readFileSync('README.md', 'utf8');
  expect(inFolder('docs').filter((page) => !readme.includes(`(${page}`))).toEqual([]);
});

it('keeps the glossary to twenty terms', () => {
  expect(readFileSync('docs/glossary.md', 'utf8').match(/^\| \*\*/gm).length).toBeLessThanOrEqual(20);
});
