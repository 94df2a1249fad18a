import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unzipSync } from 'fflate';
import { afterAll, describe, expect, it } from 'vitest';
import { runMantlet } from './support/mantlet.ts';
import { startPostgres } from './support/postgres.ts';
import { scratchFolder } from './support/scratch.ts';
import { readEverything } from './support/stored.ts';

const postgres = await startPostgres();
afterAll(() => postgres?.remove());

// Each archive holds what one format version stored, and is never changed. A new version adds its own.
const ARCHIVES = readdirSync('test/formats').filter((name) => name.endsWith('.zip'));

describe.each(ARCHIVES)('what was stored in %s', (archive) => {
  function unpack() {
    const cwd = scratchFolder();
    for (const [path, bytes] of Object.entries(unzipSync(readFileSync(join('test/formats', archive))))) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), bytes);
    }
    return { cwd, ...JSON.parse(readFileSync(join(cwd, 'expected.json'), 'utf8')) };
  }

  it('opens whole, and takes a new run', async ({ skip }) => {
    const { cwd, names, stored } = unpack();
    const env = {};
    if (existsSync(join(cwd, 'dump.sql'))) {
      if (!postgres) skip();
      env.MANTLET_DATABASE_URL = await postgres.database();
      await postgres.query(env.MANTLET_DATABASE_URL, readFileSync(join(cwd, 'dump.sql'), 'utf8'));
    }
    expect(await readEverything({ cwd, env }, names)).toMatchObject(stored);
    expect((await runMantlet('run --subset 1 --json', { cwd, env })).json().status).toBe('completed');
  });

  it('has bundles that still verify, with the same result', async () => {
    const { cwd, bundles } = unpack();
    expect(bundles).not.toEqual([]);
    for (const { folder, key, verification } of bundles)
      expect(
        (await runMantlet(['evidence', 'verify', folder, '--public-key', key, '--json'], { cwd })).json(),
      ).toMatchObject({ ...verification, valid: true, signature: 'valid' });
  });
});
