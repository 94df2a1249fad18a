import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unzipSync } from 'fflate';
import { afterAll, describe, expect, it } from 'vitest';
import { openStore } from '../../src/store/index.ts';
import { runInProcess } from '../support/in-process.ts';
import { startPostgres } from '../support/postgres.ts';
import { scratchFolder } from '../support/scratch.ts';
import { serve } from '../support/serve.ts';
import { readEverything } from '../support/stored.ts';

const postgres = await startPostgres();
afterAll(() => postgres?.remove());

// Each archive holds what one format version stored, and is never changed. A new version adds its own.
const ARCHIVES = readdirSync('test/formats').filter((name) => name.endsWith('.zip'));

function unpack(archive) {
  const cwd = scratchFolder();
  for (const [path, bytes] of Object.entries(unzipSync(readFileSync(join('test/formats', archive))))) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), bytes);
  }
  return { cwd, ...JSON.parse(readFileSync(join(cwd, 'expected.json'), 'utf8')) };
}

/** Loads an archive's dump into a new database, if it has one. Returns the environment that selects its store. */
async function restore(cwd, skip) {
  if (!existsSync(join(cwd, 'dump.sql'))) return {};
  if (!postgres) skip();
  const url = await postgres.database();
  await postgres.query(url, readFileSync(join(cwd, 'dump.sql'), 'utf8'));
  return { MANTLET_DATABASE_URL: url };
}

describe.each(ARCHIVES)('what was stored in %s', (archive) => {
  it('opens whole, also when several processes migrate it at once, and takes a new run', async ({ skip }) => {
    const { cwd, names, stored } = unpack(archive);
    const env = await restore(cwd, skip);
    const stores = await Promise.all([1, 2, 3].map(() => openStore(join(cwd, '.mantlet'), env)));
    await Promise.all(stores.map((store) => store.close()));
    expect(await readEverything({ cwd, env }, names)).toMatchObject(stored);
    expect((await runInProcess('run --subset 1 --json', { cwd, env })).json().status).toBe('completed');
  });

  it('has bundles that still verify, with the same result', async () => {
    const { cwd, bundles } = unpack(archive);
    expect(bundles).not.toEqual([]);
    for (const { folder, key, verification } of bundles)
      expect(
        (await runInProcess(['evidence', 'verify', folder, '--public-key', key, '--json'], { cwd })).json(),
      ).toMatchObject({ ...verification, valid: true, signature: 'valid' });
  });
});

const OPEN_SESSIONS = readdirSync('test/formats/open-sessions').map((name) => `open-sessions/${name}`);

it.for(OPEN_SESSIONS)(
  'continues the encrypted sessions in %s, with their taint and approvals',
  async (archive, { skip }) => {
    const { cwd, secret, tainted, unrecorded, approvedCall } = unpack(archive);
    const env = { ...(await restore(cwd, skip)), MANTLET_SECRET: secret, MANTLET_APPROVER_SECRET: secret };
    const { api, asApprover } = await serve([], { cwd, env });
    const check = async (id) => (await api('POST', `/sessions/${id}/actions`, approvedCall)).body;
    const held = { verdict: 'ask', evidence: [{ argument: 'to', callId: 'read' }] };

    expect([await check(tainted), await check(tainted)]).toMatchObject([{ rule: 'approved' }, held]);
    // This session had made no call, so what it read was only in its encrypted changes and not yet in the journal.
    expect(await check(unrecorded)).toMatchObject(held);
    const { trace } = (await asApprover('GET', `/sessions/${unrecorded}/trace`)).body;
    expect(trace.map(({ event, source }) => source ?? event)).toEqual(['user', 'tool', 'tool_call']);
  },
);
