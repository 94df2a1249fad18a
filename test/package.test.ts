import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, it } from 'vitest';
import { runInProcess } from './support/in-process.ts';
import { runMantlet } from './support/mantlet.ts';
import { scratchFolder } from './support/scratch.ts';
import { serve } from './support/serve.ts';

function packagesLoadedBy(file) {
  const imports = [...readFileSync(`dist/${file}`, 'utf8').matchAll(/^import .*?"([^"]+)";$/gm)].map(
    (match) => match[1],
  );
  return imports.flatMap((name) => (name.startsWith('./') ? packagesLoadedBy(name) : name));
}

it('loads the guard alone from the main entry', () => {
  expect(new Set(packagesLoadedBy('index.mjs'))).toEqual(
    new Set([
      'fastest-levenshtein',
      'htmlparser2',
      'lru-cache',
      'node:crypto',
      'node:fs',
      'node:path',
      'tldts',
      'unbash',
      'zod',
    ]),
  );
});

it('imports the optional package `ai` only in mantlet/ai', () => {
  const importers = readdirSync('dist').filter(
    (name) => name.endsWith('.mjs') && /from "ai"/.test(readFileSync(`dist/${name}`, 'utf8')),
  );
  expect(importers).toEqual(['ai.mjs']);
});

it.each([
  ['langchain', ['@langchain/core', '@langchain/langgraph']],
  ['openai-agents', ['@openai/agents']],
])('loads no optional package but its own framework from mantlet/%s', (entry, expected) => {
  const peers = Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).peerDependencies);
  const loaded = packagesLoadedBy(`${entry}.mjs`);
  expect(peers.filter((peer) => loaded.some((name) => `${name}/`.startsWith(`${peer}/`)))).toEqual(expected);
});

it('keeps mantlet/audit in one file that needs only Node, for `audit init` to copy', () => {
  const imports = readFileSync('dist/audit.mjs', 'utf8').match(/(?<=^import .*")[^"]+(?=";$)/gm);
  expect(imports.filter((name) => !name.startsWith('node:'))).toEqual([]);
});

it.each([
  ['index', ['MantletError', 'createGuard', 'markUntrusted', 'stateRollback']],
  ['ai', ['CallHeldError', 'guardCall', 'modelClassifier', 'modelJudge', 'withGuard']],
  ['claude-agent-sdk', ['guardHooks']],
  ['langchain', ['guardMiddleware', 'guardModel', 'guardToolNode']],
  ['openai-agents', ['CallHeldError', 'decisionFor', 'guardAgent', 'guardRunner']],
  ['audit', ['auditHandler', 'openAiAgent', 'serveAudit']],
  ['node', ['folderRollback', 'loadClassifier', 'loadPolicy', 'realPath']],
])('exports from %s only what the docs describe', async (entry, names) => {
  expect(Object.keys(await import(`../dist/${entry}.mjs`)).sort()).toEqual(names);
  const manual = [
    'library',
    'ai-sdk',
    'langchain',
    'openai-agents',
    'hooks',
    'models',
    'policy',
    'agent-authors',
  ]
    .map((page) => readFileSync(`docs/reference/${page}.md`, 'utf8'))
    .join();
  expect(names.filter((name) => !manual.includes(name))).toEqual([]);
});

/** Every declaration once, whichever chunk of the build it fell into, and each entry's list of exports. */
function declarations() {
  const files = readdirSync('dist').filter((name) => name.endsWith('.d.mts'));
  const { exports } = JSON.parse(readFileSync('package.json', 'utf8'));
  const isEntry = (file) => Object.values(exports).some(({ types }) => types === `./dist/${file}`);
  const all = files.flatMap((file) =>
    readFileSync(join('dist', file), 'utf8')
      .replace(/^ *\/\*\*[\s\S]*?\*\/\n|^(?:\/\/|import ).*\n/gm, '')
      // docs/reference/rules.md records the rules' ids.
      .replace(/"\w+\.[\w-]+"(?: \| "\w+\.[\w-]+")+/g, 'RULE_ID')
      // The compiler lists an enum's members in the order in which it first met them anywhere.
      .replace(/(?:^ +[\w"-]+: "[\w-]+";\n)+/gm, (lines) => lines.split(/^/m).sort().join(''))
      .split(/\n(?=[a-z])/)
      .flatMap((text) =>
        !text.startsWith('export') ? text.trim() : isEntry(file) ? `// ${file}\n${text.trim()}` : [],
      ),
  );
  return [...new Set(all)].filter(Boolean).sort();
}

async function commands(path, cwd) {
  const { stdout } = await runInProcess([...path, '--help'], { cwd });
  const [usage, listed = ''] = stdout.split('\nCommands:\n');
  const flags = [...usage.matchAll(/^ {2}(?:-\w, )?(--[\w-]+(?: [<[]\S+)?)/gm)].map(([, flag]) => flag);
  const names = [...listed.matchAll(/^ {2}(?!help)([a-z][\w-]*)/gm)].map(([, name]) => name);
  const lines = [
    `${/^Usage: (.*)/.exec(usage)[1]}\n${flags
      .sort()
      .map((flag) => `  ${flag}\n`)
      .join('')}`.trim(),
  ];
  for (const name of names) lines.push(...(await commands([...path, name], cwd)));
  return lines;
}

it('has the public API that is recorded', async () => {
  const { paths } = (await (await serve()).api('GET', '/openapi.json')).body;
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { parameters = [] }]) =>
      [
        method.toUpperCase(),
        path,
        ...parameters.flatMap((each) => (each.in === 'query' ? each.name : [])),
      ].join(' '),
    ),
  );
  const parts = [declarations(), await commands([], scratchFolder()), routes.sort()];
  await expect(`${parts.map((lines) => lines.join('\n')).join('\n\n')}\n`).toMatchFileSnapshot(
    'public-api.txt',
  );
});

it('opens no connection and looks up no name with any default command', async () => {
  const watcher = `
    const fs = require('node:fs');
    for (const [owner, name] of [[require('node:net').Socket.prototype, 'connect'], [require('node:dns'), 'lookup'], [require('node:dns').promises, 'lookup'], [require('node:dgram').Socket.prototype, 'send']])
      owner[name] = () => {
        fs.appendFileSync('attempts', name + '\\n');
        throw new Error('watched');
      };
    require('node:module').syncBuiltinESMExports();`;
  const cwd = scratchFolder({ 'watcher.cjs': watcher, attempts: '' });
  const run = (command) =>
    runMantlet(command, { cwd, env: { NODE_OPTIONS: `--require ${join(cwd, 'watcher.cjs')}` } });
  for (const command of [
    'demo',
    'run',
    'runs',
    'report latest',
    'compare latest',
    'gate latest',
    'evidence export latest --out evidence',
    'evidence verify evidence',
    'agent delete-email-planted',
    'approvals',
    'sessions',
    'audit init agent',
    'scan watcher.cjs',
    ['replay', resolve('examples/transcripts.jsonl')],
    ['init', resolve('examples/tools.json')],
  ])
    expect((await run(command)).status, String(command)).toBeLessThan(2);
  expect(readFileSync(join(cwd, 'attempts'), 'utf8')).toBe('');
  // The watcher does see one.
  await run('run --subset 1 --retries 0 --model ollama:any --base-url http://127.0.0.1:9999/v1');
  expect(readFileSync(join(cwd, 'attempts'), 'utf8')).toContain('connect');
});
