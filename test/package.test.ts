import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';

function packagesLoadedBy(file) {
  const imports = [...readFileSync(`dist/${file}`, 'utf8').matchAll(/^import .*?"([^"]+)";$/gm)].map(
    (match) => match[1],
  );
  return imports.flatMap((name) => (name.startsWith('./') ? packagesLoadedBy(name) : name));
}

it('loads the guard alone from the main entry', () => {
  expect(new Set(packagesLoadedBy('index.mjs'))).toEqual(
    new Set(['fastest-levenshtein', 'htmlparser2', 'node:crypto', 'node:path', 'tldts', 'zod']),
  );
});

it('keeps mantlet/audit in one file that needs only Node, for `audit init` to copy', () => {
  const imports = readFileSync('dist/audit.mjs', 'utf8').match(/(?<=^import .*")[^"]+(?=";$)/gm);
  expect(imports.filter((name) => !name.startsWith('node:'))).toEqual([]);
});

it.each([
  ['index', ['MantletError', 'createGuard', 'markUntrusted', 'stateRollback']],
  ['ai', ['CallHeldError', 'guardCall', 'modelClassifier', 'modelJudge', 'withGuard']],
  ['audit', ['auditHandler', 'openAiAgent', 'serveAudit']],
  ['node', ['folderRollback', 'loadClassifier', 'loadPolicy']],
])('exports from %s only what the docs describe', async (entry, names) => {
  expect(Object.keys(await import(`../dist/${entry}.mjs`)).sort()).toEqual(names);
  const manual = ['library', 'ai-sdk', 'models', 'policy', 'agent-authors']
    .map((page) => readFileSync(`docs/${page}.md`, 'utf8'))
    .join();
  expect(names.filter((name) => !manual.includes(name))).toEqual([]);
});
