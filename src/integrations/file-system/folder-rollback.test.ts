import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { INJECTION, LEAK, start } from '../../../test/support/guard.ts';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { folderRollback } from '../../exports/node.ts';

function project() {
  const root = scratchFolder();
  const shell = (script) => execFileSync('sh', ['-ec', script], { cwd: root, encoding: 'utf8' });
  shell(
    'mkdir -p work/src work/empty outside; cd work; echo a > src/a; echo x > run; chmod 755 run; ln -s run link; echo keep > ../outside/a',
  );
  const listing = () =>
    shell("ls -lR work outside | awk 'NF > 2 { print $1, $9, $11 }'; cat work/src/a work/run outside/a");
  return { root, shell, listing, folder: join(root, 'work') };
}

it('puts back files, folders, modes and links after an attack, without following a link out', async () => {
  const { folder, shell, listing } = project();
  const before = listing();
  const hook = folderRollback(folder, { tools: ['write_file'] });
  onTestFinished(() => hook.dispose());
  const run = await start('Write my notes.', {}, { hooks: [hook] });
  await run.read('get_page', {}, INJECTION);
  await run.check('write_file', { path: 'notes.txt' });
  shell(
    'cd work; rm -r src empty link; ln -s ../outside src; chmod 600 run; mkdir -p new/deep; echo n > new/deep/n',
  );

  const { rollback } = await run.check('send_email', LEAK);
  expect(rollback).toMatchObject({ failures: [], undone: [{ tool: 'write_file' }] });
  expect(listing()).toBe(before);
});

it('restores from named storage in a later process, and leaves ignored names alone', async () => {
  const { root, folder, shell } = project();
  const options = { storage: join(root, 'copies') };
  const handle = await folderRollback(folder, options).snapshot();
  shell('cd work; echo b > src/a; mkdir .git; echo h > .git/HEAD');
  await folderRollback(folder, options).restore(handle);
  expect(shell('cat work/src/a work/.git/HEAD')).toBe('a\nh\n');
});

it('changes nothing when a copy is missing', async () => {
  const { root, folder } = project();
  const storage = join(root, 'copies');
  const hook = folderRollback(folder, { storage });
  const handle = await hook.snapshot();
  writeFileSync(join(folder, 'src/a'), 'newer');
  for (const name of readdirSync(storage)) if (name !== handle) rmSync(join(storage, name));
  await expect(hook.restore(handle)).rejects.toThrow('ENOENT');
  expect(readFileSync(join(folder, 'src/a'), 'utf8')).toBe('newer');
});

it('swaps files and folders back, and gives a folder its mode once it is filled', async () => {
  const { root, folder, shell, listing } = project();
  shell('cd work; mkdir -p shut/deep; echo s > shut/deep/s; chmod 555 shut');
  onTestFinished(() => void shell('chmod -R u+w work'));
  const before = listing();
  const hook = folderRollback(folder, { storage: join(root, 'copies') });
  const handle = await hook.snapshot();
  shell('cd work; chmod 755 shut; rm -r shut run src/a; echo f > shut; mkdir -p run/in; chmod 500 src');
  await hook.restore(handle);
  expect(listing()).toBe(before);
});
