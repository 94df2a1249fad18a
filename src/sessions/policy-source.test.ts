import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { createPureGuard } from '../guard/index.ts';
import { PolicyFile } from './policy-source.ts';

const STRICT = 'guard:\n  mode: strict\n';
const SHADOW = 'guard:\n  mode: shadow\n';

async function follow(file, { onCreate = (_policy) => {} } = {}) {
  const lines = [];
  const source = await PolicyFile.open({
    findFile: () => file,
    createGuard(policy) {
      onCreate(policy);
      return createPureGuard({ policy });
    },
    log: (line) => lines.push(line),
  });
  const edit = (text) => {
    writeFileSync(file, text);
    return source.refresh();
  };
  return { source, lines, edit };
}

const strictFile = () => join(scratchFolder({ 'mantlet.yaml': STRICT }), 'mantlet.yaml');

it('applies an edit of the same length, and logs its digest once', async () => {
  const { source, lines, edit } = await follow(strictFile());
  await Promise.all([edit(SHADOW), source.refresh(), source.refresh()]);
  expect(source.guard.mode).toBe('shadow');
  expect(lines).toEqual([expect.stringContaining(source.guard.policyDigest)]);
});

it('keeps its guard when only comments and line ends change', async () => {
  const { source, lines, edit } = await follow(strictFile());
  const { guard } = source;
  await edit('# Reviewed.\r\nguard:\r\n  mode: Strict\r\n');
  expect(source.guard).toBe(guard);
  expect(lines).toEqual([]);
});

it.each([
  ['an unknown key', (file) => writeFileSync(file, 'guard:\n  mood: shadow\n'), /mantlet\.yaml:2.*mood/],
  ['broken YAML', (file) => writeFileSync(file, 'guard: [\n'), /mantlet\.yaml/],
  ['an empty file', (file) => writeFileSync(file, ''), /has no settings/],
  ['a blank file', (file) => writeFileSync(file, '\ufeff\r\n'), /has no settings/],
  ['only its first comments', (file) => writeFileSync(file, '---\n# Ours.\n  # Rev'), /has no settings/],
  ['no file', (file) => rmSync(file), /mantlet\.yaml/],
])('keeps the last good policy after %s, until it is corrected', async (_name, spoil, error) => {
  const file = strictFile();
  const { source, lines, edit } = await follow(file);
  spoil(file);
  await source.refresh();
  await source.refresh();
  expect([source.guard.mode, source.error]).toEqual(['strict', expect.stringMatching(error)]);
  expect(lines).toEqual([expect.stringContaining('the last good policy still applies')]);

  await edit(STRICT);
  expect([source.error, source.reloads]).toEqual([undefined, { applied: 1, rejected: 1 }]);
});

it('reads a file again that had no settings from the start', async () => {
  const { source } = await follow(join(scratchFolder({ 'mantlet.yaml': '# Later.' }), 'mantlet.yaml'));
  await source.reload();
  expect(source.error).toBeUndefined();
});

it.each([
  ['guard:\n  mode: hunter2', 'mantlet.yaml:2: guard.mode.'],
  ['guard:\n  trustedSources: [“hunter2”]', 'mantlet.yaml:2.'],
])('logs where the error of %j is, and not its text', async (text, place) => {
  const { source, lines, edit } = await follow(strictFile());
  await edit(text);
  expect([source.error, lines]).toEqual([
    expect.stringContaining('hunter2'),
    [expect.stringContaining(place)],
  ]);
  expect(lines[0]).not.toContain('hunter2');
});

it('applies a new order of two patterns of one length, since the later wins', async () => {
  const entries = ['"get_*": { verdict: deny }', '"*_key": { verdict: allow }'];
  const { source, edit } = await follow(strictFile());
  for (const verdict of ['allow', 'deny']) {
    await edit(`guard: { tools: { ${entries} } }`);
    expect((await source.guard.session().checkAction({ tool: 'get_key', args: {} })).verdict).toBe(verdict);
    entries.reverse();
  }
});

it('refuses standard input, which cannot be read again', async () => {
  await expect(follow('-')).rejects.toThrow(/cannot come from a pipe/);
});

it('does not apply a file that changed while it was read', async () => {
  const file = strictFile();
  const finishWriting = (policy) => policy.mode === 'shadow' && writeFileSync(file, `${STRICT}# Done.\n`);
  const { source, edit } = await follow(file, { onCreate: finishWriting });
  await edit(SHADOW);
  expect([source.guard.mode, source.reloads.applied]).toEqual(['strict', 0]);
});

it('follows a folder that is swapped behind a link, as a ConfigMap is', async () => {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries({ first: STRICT, second: SHADOW })) {
    mkdirSync(join(folder, name));
    writeFileSync(join(folder, name, 'mantlet.yaml'), text);
    symlinkSync(name, join(folder, `${name}.link`));
  }
  const { source } = await follow(join(folder, 'first.link/mantlet.yaml'));
  renameSync(join(folder, 'second.link'), join(folder, 'first.link'));
  await source.refresh();
  expect(source.guard.mode).toBe('shadow');
});
