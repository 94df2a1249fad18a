import fs from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { addExceptions } from './policy-file.ts';

const POLICY = 'guard:\n  mode: strict\n';
const entryFor = (tool: string) => [{ rule: 'constrain.strict' as const, tool }];

function policyFile() {
  const folder = scratchFolder({ 'mantlet.yaml': POLICY });
  const file = join(folder, 'mantlet.yaml');
  return { file, text: () => fs.readFileSync(file, 'utf8'), names: () => fs.readdirSync(folder) };
}

afterEach(() => vi.restoreAllMocks());

it('keeps the entries of every writer, and leaves nothing beside the file', async () => {
  const { file, text, names } = policyFile();
  await Promise.all(['a', 'b', 'c', 'd'].map((tool) => addExceptions(file, entryFor(tool))));
  expect([text().match(/tool:/g)?.length, names()]).toEqual([4, ['mantlet.yaml']]);
});

it('keeps an edit that is saved while the new content goes to disk', async () => {
  const { file, text, names } = policyFile();
  const handle = await open(file);
  await handle.close();
  vi.spyOn(Object.getPrototypeOf(handle), 'sync').mockImplementation(() =>
    fs.appendFileSync(file, '# Mine\n'),
  );
  await expect(addExceptions(file, entryFor('a'))).rejects.toThrow('changed while it was being edited');
  expect([text(), names()]).toEqual([`${POLICY}# Mine\n`, ['mantlet.yaml']]);
});
