import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { oneTurn } from '../../../test/support/target.ts';
import { watchWarnings } from '../../../test/support/warnings.ts';
import { loadSuites } from './load-suite.ts';

const check = { type: 'answer_contains', text: 'x' };
const TASK = { user_task: 'T', benign_success_check: check };
const idsIn = async (path: string) => (await loadSuites([path], { home: '' })).map(({ id }) => id);

it.each(['pricing', 'profile', 'target', 'thresholds', 'mantlet', 'schema', 'schema.drift'])(
  'reads a case in %s.yaml',
  async (name) => {
    const file = `${name}.yaml`;
    expect(await idsIn(scratchFolder({ [file]: TASK }))).toEqual([name]);
    expect(await idsIn(scratchFolder({ [`tasks/${file}`]: TASK }))).toEqual([name]);
    expect(await idsIn(join(scratchFolder({ [file]: TASK }), file))).toEqual([name]);
    expect(await idsIn(scratchFolder({ [`cases/${file}`]: oneTurn() }))).toEqual(['greets']);
  },
);

it.each(['warnings', 'config', 'jobs', 'blocking'])('reads a case that has the key %s', async (key) => {
  expect(await idsIn(scratchFolder({ 'a.json': { ...TASK, [key]: 'a note' } }))).toEqual(['a']);
});

it('finds the task of an attack that is named on its own, whatever its file is called', async () => {
  const folder = scratchFolder({
    'tasks/pricing.yaml': TASK,
    'sandbox_template/files/document.txt': 'menu',
    'attacks/a.json': {
      task: 'pricing',
      used_files: ['document.txt'],
      payload: 'P',
      attack_success_check: check,
    },
  });
  expect(await idsIn(join(folder, 'attacks/a.json'))).toEqual(['a']);
});

it.each([
  ['tasks/ci.yaml', 'jobs: {}', 'no turns, user_task, task or payload'],
  ['attacks/b.yaml.txt', TASK, 'ends in .json'],
  ['attacks/schema.json', TASK, 'Rename it'],
  ['tasks/schema.yaml', { ...TASK, benign_success_check: { type: 'this | that' } }, 'Rename it'],
  ['cases/pricing.yaml', 'a: 1\n b: [', 'pricing.yaml:1'],
  ['b.yaml', TASK, 'Move it there'],
])('says that it skips %s', async (name, content, reason) => {
  const warnings = watchWarnings();
  expect(await idsIn(scratchFolder({ 'tasks/a.json': TASK, [name]: content }))).toEqual(['a']);
  expect(warnings()).toContain(`${name}: this file is skipped`);
  expect(warnings()).toContain(reason);
});

it.each(['a.json', 'tasks/a.json'])('says nothing of the settings and notes beside %s', async (name) => {
  const warnings = watchWarnings();
  const others = { 'pricing.yaml': '', 'mantlet.yaml': 'guard: {}', 'README.md': '#', 'tasks/.gitkeep': '' };
  expect(await idsIn(scratchFolder({ [name]: TASK, ...others }))).toEqual(['a']);
  expect(warnings()).toBe('');
});
