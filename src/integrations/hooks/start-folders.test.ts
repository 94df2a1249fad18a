import { mkdirSync, readdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { hooksInProcess, TASK } from '../../../test/support/hooks.ts';

const OTHER = '/srv/other';

async function expectOnlyWorkspaceWrites(hooks) {
  const write = async (cwd) => (await hooks.failingSession({ cwd }).bash('echo x > conf.js')).verdict;
  expect([await write(OTHER), await write(join(hooks.cwd, 'src'))]).toEqual(['ask', 'no opinion']);
}

it('holds a write in a folder that the shell moved to, after a failure', async () => {
  const hooks = hooksInProcess();
  await hooks.prompt(TASK);
  await expectOnlyWorkspaceWrites(hooks);
});

it.each(['SessionStart', 'UserPromptSubmit'])(
  'knows the workspace from a %s whose folder could not be written',
  async (event) => {
    const hooks = hooksInProcess();
    mkdirSync(hooks.home);
    writeFileSync(join(hooks.home, 'start-folders'), '');
    await hooks.failingSession().event(event, { prompt: TASK });
    await hooks.failingSession({ cwd: OTHER }).prompt('Go on.');
    await expectOnlyWorkspaceWrites(hooks);
  },
);

it("keeps a session's files private, and deletes them once it has expired", async () => {
  const hooks = hooksInProcess();
  const files = () =>
    readdirSync(hooks.home, { recursive: true, encoding: 'utf8' })
      .filter((name) => /(?:lost-event|session)-\w{32}$/.test(name))
      .map((name) => join(hooks.home, name));
  await hooks.failingSession({ session_id: 'old' }).prompt(TASK);
  const old = files();
  expect(old.map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  const longAgo = new Date(Date.now() - 32 * 86_400_000);
  for (const file of old) utimesSync(file, longAgo, longAgo);

  await hooks.failingSession({ session_id: 'recent' }).prompt(TASK);
  const recent = files().filter((file) => !old.includes(file));
  await hooks.prompt(TASK);
  expect(files()).toEqual(expect.arrayContaining(recent));
  expect(files().filter((file) => old.includes(file))).toEqual([]);
});
