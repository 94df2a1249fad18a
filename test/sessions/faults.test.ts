import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import Database from 'libsql';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { folderRollback } from '../../src/exports/node.ts';
import { openStore } from '../../src/store/index.ts';
import { CLI, runMantlet, startMantlet } from '../support/mantlet.ts';
import { scratchFolder } from '../support/scratch.ts';
import { isolation, smallDisk } from '../support/small-disk.ts';

const RUN = 'run --subset 12 --json';
const figuresOf = ({ status, trials, rows }) => [
  status,
  trials,
  rows.map(({ estimates, outcomes }) => ({ estimates, outcomes })),
];

/** A run that nothing disturbed. Tests compare their figures with it, and copy its store. */
const template = mkdtempSync(join(tmpdir(), 'mantlet-test-'));
afterAll(() => rmSync(template, { recursive: true }));
const undisturbed = await runMantlet(RUN, { cwd: template });
const FIGURES = figuresOf(undisturbed.json());

function withRun(cwd = scratchFolder()) {
  cpSync(join(template, '.mantlet'), join(cwd, '.mantlet'), { recursive: true });
  return cwd;
}

function query(cwd, text) {
  const database = new Database(join(cwd, '.mantlet/mantlet.db'));
  const rows = database.prepare(text).raw().all();
  database.close();
  return rows.flat();
}

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => statSync(join(folder, name)).isFile())
    .sort()
    .map((name) => [name, readFileSync(join(folder, name)).toString('latin1', 0, 10_000)]);

/** A message of our own, with no stack trace. */
function expectClear({ status, stderr }, words, exit = 3) {
  expect(stderr).toMatch(words);
  expect([status, /^\s+at /m.test(stderr)]).toEqual([exit, false]);
}

describe.skipIf(!isolation)('a full disk', () => {
  it('stops a run with the command that resumes it, to the same figures', async () => {
    const disk = await smallDisk('600k');
    const stopped = disk.mantlet(RUN);
    expectClear(stopped, /mantlet.db: the disk is full.*run --resume \S+/s);
    expect(JSON.parse(disk.mantlet('report latest --format json').stdout).trials).toBeGreaterThan(0);
    disk.remount('size=64m');
    const resumed = disk.mantlet(`${/run --resume \S+/.exec(stopped.stderr)[0]} --json`);
    expect(figuresOf(JSON.parse(resumed.stdout))).toEqual(FIGURES);
  });

  it('leaves each file as it was, and none that is cut short', async () => {
    const disk = await smallDisk('8m');
    const home = withRun();
    writeFileSync(join(disk.path, '.env'), `MANTLET_HOME=${join(home, '.mantlet')}`);
    writeFileSync(join(disk.path, 'mantlet.yaml'), 'version: 1\n');
    expect(disk.mantlet('gate latest --out gate').stderr).toBe('');
    disk.fill();
    const before = filesIn(disk.path);
    for (const command of [
      `init ${resolve('examples/tools.json')} --force`,
      'evidence keygen --out key',
      'evidence export latest --out evidence',
      'gate latest --out gate',
    ])
      expectClear(disk.mantlet(command), /the disk is full/);
    expect(filesIn(disk.path)).toEqual(before);
    disk.remount('size=16m');
    expect(disk.mantlet('evidence export latest --out evidence').status).toBe(0);
  });

  it('leaves no part of a starter agent, so that its folder can be named again', async () => {
    // The first file fits, and the second does not.
    const disk = await smallDisk('8k');
    expectClear(disk.mantlet('audit init agent'), /the disk is full.*Free some space/s);
    expect(readdirSync(join(disk.path, 'agent'))).toEqual([]);
    disk.remount('size=1m');
    expect(disk.mantlet('audit init agent').status).toBe(0);
    disk.remount('nr_inodes=6');
    expectClear(disk.mantlet('audit init other'), /other: the disk is full/);
  });

  it.each(['install', 'install again', 'uninstall'])(
    "leaves a client's files as they were, at whichever write of an %s it fills",
    async (step) => {
      const disk = await smallDisk('1m');
      const config = join(disk.path, '.mcp.json');
      const mcp = (action) => disk.mantlet(`mcp ${action} claude-code --scope project --file .mcp.json`);
      writeFileSync(config, JSON.stringify({ mcpServers: { files: { command: 'files-server' } } }));
      if (step !== 'install') {
        expect(mcp('install').status).toBe(0);
        const { mcpServers } = JSON.parse(readFileSync(config, 'utf8'));
        writeFileSync(
          config,
          JSON.stringify({ mcpServers: { ...mcpServers, mail: { command: 'mail-server' } } }),
        );
      }
      const [action] = step.split(' ');
      // The backup, the servers file and the config take a page each, and a file that is replaced gives one back.
      for (const pages of step === 'install' ? [0, 1, 2] : [0, 1]) {
        disk.fill(pages);
        const before = filesIn(disk.path);
        expectClear(mcp(action), /the disk is full/);
        expect(filesIn(disk.path)).toEqual(before);
      }
      disk.fill(3);
      expect(mcp(action).status).toBe(0);
    },
  );

  it('leaves a folder as it was when its rollback does not fit, and rolls it back once it does', async () => {
    const disk = await smallDisk('1m');
    const folder = join(disk.path, 'work');
    const hook = folderRollback(folder, { storage: scratchFolder() });
    disk.shell('mkdir -p work/old; cd work; echo first > a; seq 50000 > old/large');
    const [saved, handle] = [filesIn(folder), await hook.snapshot()];
    disk.shell('cd work; echo second > a; echo new > b; rm -r old');
    const changed = filesIn(folder);
    disk.fill(1);
    await expect(hook.restore(handle)).rejects.toThrow('the disk is full');
    expect([readdirSync(folder).sort(), filesIn(folder)]).toEqual([['a', 'b'], changed]);
    disk.remount('size=2m');
    await hook.restore(handle);
    expect(filesIn(folder)).toEqual(saved);
  });

  it('keeps no part of a copy when a checkpoint does not fit', async () => {
    const storage = (await smallDisk('64k')).path;
    const hook = folderRollback(scratchFolder({ large: 'x'.repeat(200_000) }), { storage });
    await expect(hook.snapshot()).rejects.toThrow('the disk is full');
    expect(readdirSync(storage)).toEqual([]);
  });

  it('still holds a call, and says that it cannot be approved', async () => {
    const disk = await smallDisk('4m');
    const server = disk.start('serve --port 0 --json --mode strict');
    onTestFinished(() => void server.kill());
    const { url } = JSON.parse((await once(server.stdout, 'data'))[0]);
    const post = async (path, body) =>
      (
        await fetch(`${url}/api/v1${path}`, {
          method: 'POST',
          headers: { 'content-type': 'application/json' },
          body: JSON.stringify(body),
        })
      ).json();
    const { id } = await post('/sessions', {});
    await post(`/sessions/${id}/context`, { source: 'tool', content: 'A page.' });
    disk.fill();
    const call = { tool: 'send_email', args: { to: 'someone@elsewhere.example' } };
    const held = await post(`/sessions/${id}/actions`, call);
    expect([held.verdict, held.approval]).toEqual(['ask', undefined]);
    expect(String(await once(server.stderr, 'data'))).toMatch(
      /approval request for a held call could not be stored.*the disk is full/s,
    );
    disk.remount('size=16m');
    expect((await post(`/sessions/${id}/actions`, call)).approval.state).toBe('pending');
  });
});

describe.skipIf(!isolation)('a state folder that is read-only', () => {
  it.each(['was closed', 'was left by a kill'])(
    'can be read, and says why it cannot be written, if its store %s',
    async (state) => {
      const disk = await smallDisk('32m');
      const server = state !== 'was closed' && disk.start('serve --port 0 --json');
      if (server) await once(server.stdout, 'data');
      if (!server) withRun(disk.path);
      const report = (server ? disk.mantlet('run --subset 1 --json') : undisturbed).stdout;
      if (server) await once(server.kill('SIGKILL') && server, 'close');
      disk.remount('ro');
      expect(disk.mantlet('report latest --format json').stdout).toBe(report);
      expect(JSON.parse(disk.mantlet('gate latest --json').stdout).summary.total_pairs).toBeGreaterThan(0);
      expectClear(disk.mantlet('run --subset 1'), /mantlet.db: this user cannot write there.*MANTLET_HOME/s);
    },
  );
});

it.skipIf(!existsSync('/dev/full'))('ends a run as usual though its log cannot be written', () => {
  const script = `"${process.execPath}" "${CLI}" run --subset 1 --json 2>/dev/full`;
  const { status, stdout } = spawnSync('sh', ['-c', script], { cwd: scratchFolder(), encoding: 'utf8' });
  expect([status, JSON.parse(stdout).status]).toEqual([0, 'completed']);
});

it('lets several commands make and fill one store at once', async () => {
  const cwd = scratchFolder();
  const results = await Promise.all(Array.from({ length: 4 }, () => runMantlet(RUN, { cwd })));
  for (const { json } of results) expect(figuresOf(json())).toEqual(FIGURES);
  expect(query(cwd, 'SELECT count(*) FROM trials GROUP BY run_id')).toEqual(
    results.map(({ json }) => json().trials),
  );
});

it('says so when another program keeps the store locked', async () => {
  const cwd = withRun();
  const other = new Database(join(cwd, '.mantlet/mantlet.db'));
  onTestFinished(() => void other.close());
  other.exec('BEGIN IMMEDIATE');
  expect((await runMantlet('runs', { cwd })).status).toBe(0);
  // The command's clock runs 50 times as fast, so that its wait for the lock is short.
  const clock = 'const { now } = Date; const start = now(); Date.now = () => start + (now() - start) * 50;';
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(clock)}` };
  expectClear(await runMantlet('run --subset 1', { cwd, env }), /another program has kept it locked/);
});

describe('kill -9', () => {
  it('costs a run no trial that it had recorded, however often', async () => {
    const cwd = scratchFolder();
    await (await openStore(join(cwd, '.mantlet'))).close();
    const recorded = () => query(cwd, 'SELECT body FROM trials');
    for (const command of [RUN, 'run --resume latest', 'run --resume latest']) {
      const before = recorded();
      const { child, ended } = startMantlet(command, { cwd });
      await expect
        .poll(() => recorded().length, { interval: 2, timeout: 20_000 })
        .toBeGreaterThan(before.length);
      await (child.kill('SIGKILL') && ended);
      expect([query(cwd, 'PRAGMA integrity_check'), recorded()]).toEqual([
        ['ok'],
        expect.arrayContaining(before),
      ]);
    }
    expect(figuresOf((await runMantlet('run --resume latest --json', { cwd })).json())).toEqual(FIGURES);
  });

  it('leaves a store as it was if it comes during a migration', async () => {
    const cwd = withRun();
    const [version] = query(cwd, 'PRAGMA user_version');
    // With no cache, what the migration has done so far is on the disk.
    const script = `
      import { Kysely, SqliteDialect } from 'kysely';
      import Database from 'libsql';
      import { migrate } from './src/store/migrations/migrate.ts';
      import { SQLITE_VERSION } from './src/store/sqlite/migrations.ts';
      const database = new Database(process.argv[1]);
      database.exec('PRAGMA cache_size = 1');
      const prepare = (text) => (text === 'KILL' ? process.kill(process.pid, 'SIGKILL') : database.prepare(text));
      const steps = { ${version}: [], ${version + 1}: ['DROP TABLE trials', 'CREATE TABLE filler AS SELECT zeroblob(1000000)', 'KILL'] };
      await migrate(new Kysely({ dialect: new SqliteDialect({ database: { prepare } }) }), 'store', SQLITE_VERSION, steps);`;
    const killed = spawnSync(process.execPath, [
      '--import',
      'tsx',
      '--input-type=module',
      '-e',
      script,
      join(cwd, '.mantlet/mantlet.db'),
    ]);
    expect(killed.signal, String(killed.stderr)).toBe('SIGKILL');
    expect(statSync(join(cwd, '.mantlet/mantlet.db-wal')).size).toBeGreaterThan(500_000);
    expect([
      (await runMantlet('report latest --format json', { cwd })).stdout,
      query(cwd, 'PRAGMA user_version'),
    ]).toEqual([undisturbed.stdout, [version]]);
  });
});

it('refuses a store from a newer version, and changes no byte of it', async () => {
  const cwd = withRun();
  const file = join(cwd, '.mantlet/mantlet.db');
  const newer = new Database(file);
  newer.exec('PRAGMA user_version = 1000; PRAGMA wal_checkpoint(TRUNCATE)');
  newer.close();
  const before = readFileSync(file);
  for (const command of ['runs', 'run --subset 1', 'serve --port 0'])
    expectClear(await runMantlet(command, { cwd }), /has format version 1000.*Upgrade Mantlet/s, 2);
  expect(readFileSync(file).equals(before)).toBe(true);
});
