import { Kysely, SqliteDialect } from 'kysely';
import Database from 'libsql';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { migrate } from './migrations.ts';
import { openStore } from './sqlite.ts';

const run = (id, startedAt = '2030') => ({ id, startedAt });
const played = (position, text = '') => ({ trial: { position, error: text }, trace: [{ text }] });

async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

it('gives back any text whole, and in order across pages', async () => {
  const store = await openStore(scratchFolder());
  const text = "a\0b '); DROP TABLE runs; -- \ud800 你好";
  await store.createRun(
    run('r'),
    Array.from({ length: 250 }, (_each, id) => ({ id, text })),
  );
  for (const position of [201, 0, 7]) await store.addTrial('r', played(position, text));
  expect(await all(store.cases('r'))).toEqual(Array.from({ length: 250 }, (_each, id) => ({ id, text })));
  expect(await all(store.tracedTrials('r'))).toEqual([0, 7, 201].map((position) => played(position, text)));
  await expect(store.addTrial('r', played(7))).rejects.toThrow('UNIQUE');
});

it('refuses every change to a finished run, from any program', async () => {
  const home = scratchFolder();
  const store = await openStore(home);
  await store.createRun(run('r'), [{}]);
  await store.addTrial('r', played(0));
  await store.endRun('r');
  const other = new Database(`${home}/mantlet.db`);
  const changes = ['runs', 'cases', 'trials'].flatMap((table) => [
    `UPDATE ${table} SET body = '{}'`,
    `DELETE FROM ${table}`,
  ]);
  for (const change of [...changes, "INSERT INTO trials VALUES ('r', 1, '', '')"])
    expect(() => other.exec(change), change).toThrow('never changes');
});

it('finds a run by the start of its id, or as the latest', async () => {
  const store = await openStore(scratchFolder());
  await store.createRun(run('ab', '2031'), []);
  await store.createRun(run('ac'), []);
  expect([(await store.findRun('ac')).id, (await store.findRun('latest')).id]).toEqual(['ac', 'ab']);
  await expect(store.findRun('a')).rejects.toThrow('several');
  await expect(store.findRun('x')).rejects.toThrow('The latest are ab, ac');
});

it('migrates from where a store is, all or nothing, and refuses a newer one', async () => {
  const connection = new Database(':memory:');
  const database = new Kysely({ dialect: new SqliteDialect({ database: connection }) });
  const first = ['CREATE TABLE t (a)', 'INSERT INTO t VALUES (1)'];
  await migrate(database, 'f', [first]);
  await expect(migrate(database, 'f', [first, ['DELETE FROM t', 'NONSENSE']])).rejects.toThrow('syntax');
  await migrate(database, 'f', [first, ['ALTER TABLE t ADD b DEFAULT 2']]);
  expect(connection.prepare('SELECT * FROM t').all()).toEqual([{ a: 1, b: 2 }]);
  await expect(migrate(database, 'f', [first])).rejects.toThrow('f has format version 2');
});

it('says so when the file is not a database', async () => {
  await expect(openStore(scratchFolder({ 'mantlet.db': 'x'.repeat(5000) }))).rejects.toThrow(
    /Could not open.*mantlet.db/,
  );
});
