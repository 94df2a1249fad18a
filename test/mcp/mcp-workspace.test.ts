import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { linesOf, mcpProject, textOf } from '../support/mcp.ts';

const rootsOf = (folder) => ({ 'roots/list': () => ({ roots: [{ uri: pathToFileURL(folder).href }] }) });

it.each([
  ['--workspace', { flags: ['--servers', 'servers.json', '--workspace', '/data/shop'] }],
  ["the client's first root", { handlers: rootsOf('/data/shop') }],
  [
    '--workspace, over a root',
    { flags: ['--servers', 'servers.json', '--workspace', '/data/shop'], handlers: rootsOf('/data/blog') },
  ],
])('takes the workspace from %s, and keeps it for a replay', async (_source, options) => {
  const project = mcpProject(['disk']);
  project.write('disk.json', { tools: [{ name: 'write_file' }] });
  const { call, client } = await project.connect(options);
  await call('get_echo', { result: { content: [{ type: 'text', text: 'The parser is slow.' }] } });
  for (const path of ['/data/shop/parser.ts', '/data/blog/parser.ts'])
    await call('write_file', { path, content: '' });
  await client.close();

  const { stdout } = await project.mantlet('sessions export');
  const [transcript] = linesOf(stdout);
  project.write('stored.json', transcript);
  const [{ calls }] = linesOf((await project.mantlet('replay stored.json --json')).stdout);
  expect(transcript.workspace).toBe('/data/shop');
  expect(calls.map(({ consequence }) => consequence)).toEqual(['inert', 'contained', 'crossing']);
  expect(calls.map(({ verdict }) => verdict)).toEqual(
    transcript.messages.flatMap(({ mantlet }) => mantlet?.verdict ?? []),
  );
});

it('follows symbolic links to a denied folder, which a replay does not', async () => {
  const project = mcpProject(['files'], {
    'work/private/pay.txt': 'Figures',
    'work/private/deep/.keep': '',
    'work/notes.txt': 'Notes',
  });
  project.write('mantlet.yaml', { guard: { paths: { deny: [project.path('private')] } } });
  symlinkSync('private', project.path('shortcut'));
  symlinkSync('private/new.txt', project.path('dangling.txt'));
  symlinkSync('private/deep', project.path('deep'));
  symlinkSync('notes.txt', project.path('alias.txt'));
  const { call, client } = await project.connect({
    flags: ['--servers', 'servers.json', '--workspace', 'work'],
  });

  expect(textOf(await call('read_text_file', { path: project.path('alias.txt') }))).toBe('Notes');
  expect(textOf(await call('read_text_file', { path: project.path('shortcut/pay.txt') }))).toContain(
    'paths.deny',
  );
  expect(textOf(await call('write_file', { path: project.path('dangling.txt'), content: '' }))).toContain(
    'paths.deny',
  );
  const above = `${project.path('deep')}/../pay.txt`;
  expect(textOf(await call('read_text_file', { path: above }))).toContain('paths.deny');
  expect(existsSync(join(project.cwd, 'work/private/new.txt'))).toBe(false);
  await client.close();

  project.write('stored.json', linesOf((await project.mantlet('sessions export')).stdout)[0]);
  expect((await project.mantlet('replay stored.json')).stdout).not.toContain('paths.deny');
});
