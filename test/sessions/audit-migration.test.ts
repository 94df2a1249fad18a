import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unzipSync } from 'fflate';
import { sql } from 'kysely';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { auditsIn, buildAuditBundle } from '../../src/audit/index.ts';
import { jobStoreIn } from '../../src/audit/registry/listener/job-store.ts';
import { openStore } from '../../src/store/index.ts';
import { overlaySqliteAudits } from '../../src/store/migrations/audits.ts';
import { openFile } from '../../src/store/sqlite/connect.ts';
import { startPostgres } from '../support/postgres.ts';
import { scratchFolder } from '../support/scratch.ts';

// Each archive holds one audit, stored as a run of one trial, beside runs of the bench.
const AUDIT_ID = '20261226-102737-a20a';

const postgres = await startPostgres();
afterAll(() => postgres?.remove());

function unpack(archive) {
  const folder = scratchFolder();
  const files = unzipSync(readFileSync(`test/formats/${archive}.zip`));
  for (const [path, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
  }
  return { home: join(folder, '.mantlet'), read: (path) => Buffer.from(files[path]) };
}

const runIds = async (database) =>
  (await database.selectFrom('runs').select('id').execute()).map(({ id }) => id);

describe.each(['store-5', 'store-6', 'postgres-1', 'postgres-2'])('the audit in %s', (archive) => {
  const isPostgres = archive.startsWith('postgres');

  it.skipIf(isPostgres && !postgres)('moves to its own table, and gives the same bundle', async () => {
    const { home, read } = unpack(archive);
    const env = isPostgres ? { MANTLET_DATABASE_URL: await postgres.database() } : {};
    if (isPostgres) await postgres.query(env.MANTLET_DATABASE_URL, String(read('dump.sql')));
    const store = await openStore(home, env);
    onTestFinished(() => store.close());
    const { database } = store;

    const [job] = await jobStoreIn(store, JSON.parse(read('expected.json')).names.registry).jobs();
    const audit = await auditsIn(store).get(job.runId);
    const { files, report } = buildAuditBundle(audit);
    expect(audit).toMatchObject({
      id: AUDIT_ID,
      version: '0.1.0',
      startedAt: report.startedAt,
      finishedAt: report.finishedAt,
      summary: { agentName: 'starter', status: 'Passed', score: 100, request: report.request },
    });
    for (const file of ['trace.jsonl', 'audit-report.json', 'summary.md'])
      expect(String(files.get(file))).toBe(String(read(`.mantlet/audits/${AUDIT_ID}/${file}`)));

    const ids = await runIds(database);
    expect([ids.length > 0, ids.includes(AUDIT_ID)]).toEqual([true, false]);
    for (const table of ['audits', 'runs', 'trials'])
      await expect(database.deleteFrom(table).execute(), table).rejects.toThrow('never changes');
    await expect(database.updateTable('audits').set({ trace: '[]' }).execute()).rejects.toThrow(
      'never changes',
    );
  });
});

it.each(['store-5', 'store-6'])(
  'shows the audit in %s without writing, if it cannot be migrated',
  async (archive) => {
    const file = await openFile(join(unpack(archive).home, 'mantlet.db'), async () => {});
    onTestFinished(() => file.close());
    const database = file.database(1000);
    await overlaySqliteAudits(database);

    expect(await auditsIn({ database }).list()).toMatchObject([{ id: AUDIT_ID }]);
    expect(await runIds(database)).not.toContain(AUDIT_ID);
    expect((await sql`SELECT id FROM main.runs`.execute(database)).rows).toContainEqual({ id: AUDIT_ID });
    await expect(database.deleteFrom('audits').execute()).rejects.toThrow('cannot write');
  },
);
