import { openSync, readFileSync, rmSync, statSync, truncateSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { describe, expect, it, onTestFinished } from 'vitest';
import { JournalStore } from '../../src/sessions/index.ts';

import { openStore } from '../../src/store/index.ts';
import { runMantlet } from '../support/mantlet.ts';
import { until } from '../support/ports.ts';
import { scratchFolder } from '../support/scratch.ts';
import { serve } from '../support/serve.ts';
import { aged } from '../support/stored.ts';

async function newStore(cwd) {
  const store = await openStore(join(cwd, '.mantlet'));
  onTestFinished(() => store.close());
  return store;
}

it.each([
  ['--keep-days 365', 365],
  ['--keep-all', 36_500],
])('records %s with a session, which only `sessions delete` then deletes early', async (flags, keepDays) => {
  const { api, mantlet, cwd } = await serve(flags.split(' '));
  const { id } = (await api('POST', '/sessions')).body;
  await api('POST', `/sessions/${id}/actions`, { tool: 'get_time' });
  const store = await newStore(cwd);
  const journal = new JournalStore(store);
  expect(await journal.sessions()).toMatchObject([{ id, keepDays }]);
  await journal.append([aged('aa', 40, { channel: 'api', keepDays: 365 })]);
  expect((await mantlet('sessions delete')).stderr).toContain('--older-than DAYS');
  expect((await mantlet('sessions delete --older-than 30 --json')).json()).toEqual({ deleted: ['aa'] });
  expect((await mantlet(`sessions delete ${id.slice(0, 8)}`)).stdout).toBe('Deleted 1 session.\n');
  expect(await journal.events({})).toEqual([]);
  expect((await api('GET', `/sessions/${id}`)).status).toBe(404);
});

describe('a damaged store', () => {
  async function usedFolder() {
    const home = join(scratchFolder(), '.mantlet');
    const store = await openStore(home);
    await store.openState('a key');
    await new JournalStore(store).append([aged('aa', 0)]);
    await store.close();
    for (const name of ['mantlet.db', 'open-sessions.db'])
      new Database(join(home, name)).exec('PRAGMA wal_checkpoint(TRUNCATE)');
    return home;
  }

  it.each([
    ['emptied', 'mantlet.db', (file) => truncateSync(file, 0)],
    ['cut to a byte', 'mantlet.db', (file) => truncateSync(file, 1)],
    ['deleted', 'mantlet.db', (file) => rmSync(file)],
    ['emptied', 'open-sessions.db', (file) => truncateSync(file, 0)],
  ])('is an error, and is left as it is, when it was %s (%s)', async (_how, name, damage) => {
    const home = await usedFolder();
    const size = () => statSync(join(home, name), { throwIfNoEntry: false })?.size;
    damage(join(home, name));
    const before = size();
    await expect(openStore(home).then((store) => store.openState('a key'))).rejects.toThrow(`${name}: it`);
    expect(size()).toBe(before);
  });

  it('is found by doctor, wherever the damage is', async () => {
    const home = await usedFolder();
    const doctor = () => runMantlet('doctor', { cwd: join(home, '..'), env: { HOME: scratchFolder() } });
    expect((await doctor()).status).toBe(0);
    const file = join(home, 'mantlet.db');
    writeSync(openSync(file, 'r+'), 'x'.repeat(4096), readFileSync(file).length - 4096);
    expect(await doctor()).toMatchObject({ status: 1, stdout: expect.stringContaining('it is damaged') });
  });
});

it('answers while another program has the store locked, and stores everything afterwards', async () => {
  const cwd = scratchFolder();
  // Deleting it has to wait for the lock, and the server's start must not.
  await new JournalStore(await newStore(cwd)).append([aged('aa', 40, { channel: 'api' })]);
  const other = new Database(join(cwd, '.mantlet/mantlet.db'));
  onTestFinished(() => void other.close());
  other.exec('BEGIN IMMEDIATE');
  const { api, asApprover, url } = await serve(['--mode', 'strict'], { cwd });

  const { id } = (await api('POST', '/sessions')).body;
  const post = async (step, body) => (await api('POST', `/sessions/${id}/${step}`, body)).body;
  expect((await post('actions', { tool: 'get_first' })).verdict).toBe('allow');
  await post('context', { source: 'tool', content: 'A page.' });
  expect((await post('actions', { tool: 'get_second' })).verdict).toBe('allow');
  const held = post('actions', { tool: 'send_email', args: { to: 'someone@elsewhere.example' } });
  expect((await fetch(`${url}/readyz`)).status).toBe(200);
  const stored = async () => (await asApprover('GET', '/decisions')).body.decisions.map(({ tool }) => tool);
  expect(await stored()).toEqual([]);

  other.exec('ROLLBACK');
  expect(await held).toMatchObject({ approval: { state: 'pending' } });
  await until(async () => (await stored()).length === 3);
  expect(await stored()).toEqual(['get_first', 'get_second', 'send_email']);
  await until(async () => (await asApprover('GET', '/sessions/aa/transcript')).status === 404);
});
