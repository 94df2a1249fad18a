import { Kysely, SqliteDialect } from 'kysely';
import Database from 'libsql';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { jobStoreIn } from '../../src/audit/registry/listener/job-store.ts';
import { catalogOf, runStoreOf } from '../../src/bench/index.ts';
import { Approvals, deleteSessions, JournalStore } from '../../src/sessions/index.ts';
import { appendEvents } from '../../src/sessions/journal/append-events.ts';
import { LateSecrets } from '../../src/sessions/journal/late-secrets.ts';
import { applyRetention } from '../../src/sessions/journal/retention.ts';
import { PinStore } from '../../src/sessions/pin-store.ts';
import { openStore, withLongWaits } from '../../src/store/index.ts';
import { migrate } from '../../src/store/migrations/migrate.ts';
import { POSTGRES_VERSION } from '../../src/store/postgres/migrations.ts';
import { PostgresServer } from '../../src/store/postgres/server.ts';
import { SQLITE_VERSION } from '../../src/store/sqlite/migrations.ts';
import { sum } from '../../src/util/index.ts';
import { until } from '../support/ports.ts';
import { startPostgres } from '../support/postgres.ts';
import { scratchFolder } from '../support/scratch.ts';
import { aged } from '../support/stored.ts';

const HOSTILE = "a\0b '); DROP TABLE runs; -- \ud800 你好 \\u0000 \\";
/** Wherever it is cut, some cut falls inside a surrogate pair. */
const LONG = `${HOSTILE}${'\u{1F5A8}.'.repeat(300_000)}`;
const run = (id, startedAt = '2030') => ({ id, startedAt, plan: {} });
const aCase = { turns: [{ message: 'A task.' }] };
const traced = (position, text = '') => ({ trial: { position, error: text }, trace: [{ text }] });
const session = (id, activeAt = 1) => ({ id, activeAt });

async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

const postgres = await startPostgres();
afterAll(() => postgres?.remove());

async function opened(home, url) {
  const store = await openStore(home, { MANTLET_DATABASE_URL: url });
  onTestFinished(() => store.close());
  return store;
}

/** Each creates an empty database, with ways to open its store, send it SQL as another program, and migrate it. */
const ENGINES = {
  async SQLite() {
    const home = scratchFolder();
    const connection = new Database(`${home}/mantlet.db`);
    connection.exec('PRAGMA journal_mode = WAL');
    const database = new Kysely({ dialect: new SqliteDialect({ database: connection }) });
    return {
      open: () => opened(home, undefined),
      query: async (text) => connection.prepare(text).all(),
      change: async (text) => connection.exec(text),
      migrate: (steps) => migrate(database, 'it', SQLITE_VERSION, steps),
    };
  },
  async PostgreSQL() {
    const url = await postgres.database();
    const server = new PostgresServer(url, () => {});
    onTestFinished(() => server.close());
    const query = (text) => postgres.query(`${url}?options=-csearch_path%3Dmantlet`, text);
    return {
      open: () => opened('unused', url),
      query,
      change: query,
      migrate: (steps) => migrate(server.database(server.pool(1)), 'it', POSTGRES_VERSION, steps),
    };
  },
};

describe.each(Object.keys(ENGINES).slice(0, postgres ? 2 : 1))('a store in %s', (engine) => {
  const newDatabase = ENGINES[engine];
  const newStore = async () => (await newDatabase()).open();

  it('gives back any text whole, in order across pages, and keeps the first record of a trial', async () => {
    const store = await newStore();
    const cases = Array.from({ length: 250 }, (_each, id) => ({ id, turns: [{ message: HOSTILE }] }));
    await runStoreOf(store).createRun(run('r'), cases);
    for (const position of [201, 0, 7]) await runStoreOf(store).addTrial('r', traced(position, HOSTILE));
    await runStoreOf(store).addTrial('r', traced(7, 'again'));
    expect(await all(runStoreOf(store).cases('r'))).toEqual(cases);
    expect(await all(runStoreOf(store).tracedTrials('r'))).toEqual(
      [0, 7, 201].map((position) => traced(position, HOSTILE)),
    );
    expect(await runStoreOf(store).countTrials('r')).toBe(3);
    expect((await runStoreOf(store).trialsBetween('r', -3, 201)).map(({ position }) => position)).toEqual([
      0, 7,
    ]);
    expect(await runStoreOf(store).tracedTrial('r', Number.MAX_SAFE_INTEGER)).toBeUndefined();
  });

  it('reopens a stopped run, and refuses every change to a finished one, from any program', async () => {
    const { open, change } = await newDatabase();
    const store = await open();
    await runStoreOf(store).createRun(run('r'), [aCase]);
    for (const position of [0, 1]) await runStoreOf(store).addTrial('r', traced(position));
    await runStoreOf(store).endRun('r', 'signal');
    expect((await runStoreOf(store).findRun('r')).stopped).toBe('signal');
    await runStoreOf(store).reopenRun('r', [1]);
    await runStoreOf(store).endRun('r');
    expect([
      await runStoreOf(store).countTrials('r'),
      (await runStoreOf(store).findRun('r')).stopped,
    ]).toEqual([1, undefined]);
    const changes = ['runs', 'cases', 'trials'].flatMap((table) => [
      `UPDATE ${table} SET body = '{}'`,
      `DELETE FROM ${table}`,
    ]);
    for (const text of [...changes, "INSERT INTO trials VALUES ('r', 1, '', '')"])
      await expect(change(text), text).rejects.toThrow('never changes');
  });

  it('writes a run whole or not at all, and keeps only its latest summary', async () => {
    const store = await newStore();
    const many = Array(250).fill(aCase);
    await expect(runStoreOf(store).createRun(run('r'), [...many, undefined])).rejects.toThrow();
    expect([await runStoreOf(store).runs(), await all(runStoreOf(store).cases('r'))]).toEqual([[], []]);

    // This writer does nothing after its first transaction of cases, as if it were killed.
    let inserts = 0;
    const database = store.database.withPlugin({
      transformQuery({ node }) {
        if (node.kind === 'InsertQueryNode') inserts++;
        return inserts > 2 ? expect.fail('killed') : node;
      },
      transformResult: async ({ result }) => result,
    });
    await expect(runStoreOf({ database }).createRun(run('r'), many)).rejects.toThrow('killed');
    expect(await all(runStoreOf(store).cases('r'))).toHaveLength(100);
    expect([await runStoreOf(store).runs(), await runStoreOf(store).hasRun('r')]).toEqual([[], false]);
    await runStoreOf(store).createRun(run('r'), [aCase]);
    expect(await all(runStoreOf(store).cases('r'))).toHaveLength(1);
    await runStoreOf(store).endRun('r');
    await runStoreOf(store).cacheSummary('r', '1', { old: true });
    await runStoreOf(store).cacheSummary('r', '2', HOSTILE);
    expect([await runStoreOf(store).summary('r', '1'), await runStoreOf(store).summary('r', '2')]).toEqual([
      undefined,
      HOSTILE,
    ]);
  });

  it('finds a run by the start of its id, or as the latest', async () => {
    const store = await newStore();
    await runStoreOf(store).createRun(run('ab', '2031'), []);
    await runStoreOf(store).createRun(run('ac'), []);
    expect([
      (await runStoreOf(store).findRun('ac')).id,
      (await runStoreOf(store).findRun('latest')).id,
    ]).toEqual(['ac', 'ab']);
    await expect(runStoreOf(store).findRun('a')).rejects.toThrow('Several');
    await expect(runStoreOf(store).findRun(`x${HOSTILE}`)).rejects.toThrow('The latest are ab, ac');
  });

  it('lists saved items in the order of their bytes', async () => {
    const store = await newStore();
    const catalog = catalogOf(store);
    for (const id of ['b', 'Z', HOSTILE, 'É']) expect(await catalog.add('cases', { id })).toBe(true);
    expect(await catalog.add('cases', { id: 'b', name: 'other' })).toBe(false);
    await catalog.put('cases', { id: 'Z', name: 'new' });
    await catalog.delete('cases', 'É');
    expect(await catalog.list('cases')).toEqual({
      items: [{ id: 'Z', name: 'new' }, { id: HOSTILE }, { id: 'b' }],
      total: 3,
    });
    expect((await catalog.list('cases', { limit: 1, offset: 2 })).items).toEqual([{ id: 'b' }]);
    expect(await catalog.get('targets', 'b')).toBeUndefined();
  });

  it('filters, rewrites and deletes from the journal, whatever its events hold', async () => {
    const store = await newStore();
    const journal = new JournalStore(store);
    const call = (call_id, ruling, past?) => ({
      event: { event: 'tool_call', call_id, args: { HOSTILE, isPast: true }, ruling, past },
    });
    const now = Date.now();
    await journal.append([
      {
        session: session('aa', now),
        events: [call('a', { verdict: 'allow' }), call('b', { verdict: 'deny' }, true)],
      },
      {
        session: session('ab', now + 1),
        events: [{ ...call('c', { verdict: 'allow', shadowVerdict: 'ask' }), digest: 'd' }],
      },
      {
        session: session('ff', 5),
        events: Array.from({ length: 40 }, () => ({ event: { event: 'answer' } })),
      },
    ]);
    const ids = async (filter) =>
      (await journal.events({ callsOnly: true, ...filter })).map(({ event }) => event.call_id).join('');
    const filters = [
      { held: true },
      { live: true },
      { newestFirst: true, limit: 2 },
      { after: 1, before: 3 },
    ];
    expect(await Promise.all(filters.map(ids))).toEqual(['bc', 'ac', 'cb', 'b']);
    expect([await journal.hasDigest('d'), await journal.hasDigest('e')]).toEqual([true, false]);
    expect((await journal.sessions({ prefix: 'a' })).map(({ id }) => id)).toEqual(['ab', 'aa']);
    await journal.rewriteEvents('aa', [{ after: 0, before: 100 }], (event) => ({
      ...event,
      call_id: event.call_id.toUpperCase(),
    }));
    expect(await ids({})).toBe('ABc');
    expect(await journal.events({ sessionId: 'ff' })).toHaveLength(40);
    await deleteSessions(store, ['aa', 'ff']);
    expect([await journal.sessions(), (await journal.events({})).length]).toEqual([
      [session('ab', now + 1)],
      1,
    ]);
  });

  it('lets a process delete only its own old sessions, and none that must be kept longer', async () => {
    const store = await newStore();
    const journal = new JournalStore(store);
    const approvals = new Approvals(store);
    await journal.append([
      aged('told', 40, { channel: 'api', keepDays: 365 }),
      aged('told, and too old', 400, { channel: 'api', keepDays: 365 }),
      aged('server', 40, { channel: 'gateway' }),
      aged('own', 3, { channel: 'mcp', name: 'mail' }),
      aged('other proxy', 3, { channel: 'mcp', name: 'files' }),
      aged('abandoned proxy', 40, { channel: 'mcp', name: 'wiki' }),
    ]);
    const requests = await Promise.all(
      ['told', 'told, and too old', 'never stored'].map((sessionId) =>
        approvals.request({ kind: 'call', sessionId }, { digest: sessionId, subjects: [] }),
      ),
    );
    await store.database.updateTable('approvals').set({ state: 'used', expires_at: 1 }).execute();
    const left = async (settings) => {
      await applyRetention(store, settings);
      const ids = (await journal.sessions()).map(({ id }) => id).sort();
      expect((await journal.events({})).map(({ sessionId }) => sessionId).sort()).toEqual(ids);
      return ids;
    };
    const channels = ['api', 'gateway'];
    expect(await left({ channels: ['mcp'], name: 'mail', days: 1 })).toEqual([
      'other proxy',
      'server',
      'told',
      'told, and too old',
    ]);
    await applyRetention(store, { channels, days: 90 });
    const kept = await Promise.all(requests.map(({ id }) => approvals.get(id)));
    expect(kept.map(Boolean)).toEqual([true, false, false]);
    expect(await left({ channels })).toEqual(['other proxy', 'server', 'told']);
    expect(await left({ channels, days: 1 })).toEqual(['other proxy', 'server', 'told']);
  });

  it('leaves out what a repeated batch has stored already, and changes only the call of an approval', async () => {
    const store = await newStore();
    const journal = new JournalStore(store);
    const approvals = new Approvals(store);

    const [one, two] = ['one', 'two'].map((text) => ({
      event: { event: 'answer', t: 1, content: text },
      digest: text,
    }));
    await journal.append([{ session: session('a'), events: [one] }]);
    await journal.append([
      { session: session('a'), events: [one, two].map((each) => ({ ...each, isRetry: true })) },
    ]);
    expect((await journal.events({})).map(({ event }) => event.content)).toEqual(['one', 'two']);

    const approval = await approvals.request(
      { kind: 'call', args: 'old' },
      { digest: 'digest', subjects: ['a'] },
    );
    await journal.rewriteApprovals([approval.id, 'deleted'], (call) => ({ ...call, args: 'new' }));
    expect(await approvals.get(approval.id)).toEqual({ ...approval, args: 'new' });
  });

  it('stores a large event in parts, once and whole, and leaves none when it is rewritten or deleted', async () => {
    const { open, query } = await newDatabase();
    const store = await open();
    const journal = new JournalStore(store);
    const sizes = async () =>
      (await query('SELECT length(body) AS size FROM entries')).map(({ size }) => size);
    const events = [{ event: { event: 'answer', t: 1, content: LONG }, digest: 'long' }];
    const batch = (isRetry) => [
      { session: session('aa'), events: events.map((each) => ({ ...each, isRetry })) },
    ];
    let commits = 0;
    const cutShort = () => appendEvents(store, batch(false), () => ++commits === 2 && expect.fail('full'));
    await expect(cutShort()).rejects.toThrow('full');
    expect([await journal.events({}), (await sizes()).length]).toEqual([[], 2]);
    // Such parts may hold a secret that is found later.
    const redactor = { secrets: ['a late secret'] };
    await new LateSecrets(journal, { session: session('aa'), redactor, pending: [] }).hide();
    expect(await sizes()).toEqual([]);

    commits = 0;
    await expect(cutShort()).rejects.toThrow('full');
    await journal.append(batch(true));
    await journal.append(batch(true));
    const contents = async () => (await journal.events({})).map(({ event }) => event.content);
    const stored = await sizes();
    expect([await contents(), await journal.events({ held: true })]).toEqual([[LONG], []]);
    expect(Math.max(...stored)).toBeLessThan(LONG.length / 2);
    expect(sum(stored)).toBeLessThan(JSON.stringify(JSON.stringify(LONG)).length + 1000);

    const change = (event) => ({ ...event, content: event.content.replace('DROP', 'KEEP') });
    await journal.rewriteEvents('aa', [{ after: 0, before: 100 }], change);
    expect([await contents(), (await sizes()).length]).toEqual([
      [LONG.replace('DROP', 'KEEP')],
      stored.length,
    ]);
    await deleteSessions(store, ['aa']);
    expect(await sizes()).toEqual([]);
  });

  it("gives back a large change or cached text whole, unless it is told not to, and deletes a session's", async () => {
    const state = await (await newStore()).openState('a key');
    const text = JSON.stringify(LONG);
    const refuseLarge = (bytes) => bytes > 100_000 && expect.fail('too large');
    async function step(id, change, checkSize = undefined) {
      const run = vi.fn(async () => change);
      await state.step({ key: id, minutes: 1, appliedCount: () => 0, checkSize, run });
      return run.mock.calls[0]?.[1] ?? false;
    }
    for (const id of ['closed', 'expired', 'open']) {
      await state.openSession(id, id, '{}', 1);
      await step(id, '1', refuseLarge);
      await step(id, text, refuseLarge);
    }
    await expect(step('open', undefined, refuseLarge)).rejects.toThrow('too large');
    await state.closeSession('closed');
    await state.setExpiry('expired', 0);
    await state.deleteExpired();
    expect([await step('closed'), await step('expired'), await step('open')]).toEqual([
      false,
      false,
      ['1', text],
    ]);
    const rows = (table) => state.database.selectFrom(table).selectAll().execute();
    expect((await rows('open_sessions')).map(({ id }) => id)).toEqual(['open']);
    expect((await rows('session_changes')).filter((row) => !row.session_id.startsWith('open'))).toEqual([]);

    const texts = new Map(Object.entries({ long: text, short: '' }));
    await state.writeCache(texts, 1);
    await expect(state.readCache(['long'], 1, refuseLarge)).rejects.toThrow('too large');
    expect(await state.readCache(['long', 'short', 'none'], 1)).toEqual(texts);
    await state.writeCache(new Map([['old', text]]), 0);
    const before = (await rows('notes')).length;
    await state.deleteExpired();
    expect((await rows('notes')).length).toBe((before + 1) / 2);
  });

  it('lets exactly one of many processes use an approval, or set a pin', async () => {
    const { open } = await newDatabase();
    const stores = [await open(), await open(), await open()];
    const approvals = new Approvals(stores[0]);
    const request = await approvals.request(
      { kind: 'call', tool: HOSTILE },
      { digest: 'digest', subjects: ['subject'] },
    );
    expect([await approvals.spend('digest', ['subject']), await approvals.pending()]).toEqual([
      false,
      [{ ...request, tool: HOSTILE }],
    ]);
    await new Approvals(stores[1]).answer(request.id, 'approved');
    expect([await approvals.spend('digest', ['other']), await approvals.spend('other', ['subject'])]).toEqual(
      [false, false],
    );
    const spent = await Promise.all(stores.map((store) => new Approvals(store).spend('digest', ['subject'])));
    expect(spent.sort()).toEqual([false, false, true]);
    expect((await approvals.answer(request.id, 'approved')).state).toBe('used');
    const pins = await Promise.all(
      stores.map((each, own) => new PinStore(each).pinNew(new Map([['tool', own]]))),
    );
    expect(new Set(pins.map((each) => each.get('tool'))).size).toBe(1);
  });

  it("keeps each registry's jobs apart", async () => {
    const store = await newStore();
    const job = (requestHash, block, state) => ({ requestHash, block, state });
    const ledger = jobStoreIn(store, 'one');
    await ledger.save([job('0x2', 9, 'open'), job('0x1', 3, 'open'), job('0x3', 4, 'open')], [{ number: 9 }]);
    await ledger.save([job('0x3', 4, 'dropped')]);
    expect(await ledger.jobs('open')).toEqual([job('0x1', 3, 'open'), job('0x2', 9, 'open')]);
    expect([
      await ledger.count(),
      await ledger.checkpoints(),
      await jobStoreIn(store, 'two').count(),
    ]).toEqual([2, [{ number: 9 }], 0]);
  });

  it('gives a lock to one holder at a time', async () => {
    const { open } = await newDatabase();
    const [{ locks }, other] = [await open(), await open()];
    const lock = await locks.take('r', 'Mine.');
    await expect(other.locks.take('r', 'Taken.')).rejects.toThrow('Taken.');
    expect([await other.locks.isTaken('r'), await other.locks.isTaken('s')]).toEqual([true, false]);
    await lock.release();
    expect(await other.locks.isTaken('r')).toBe(false);
  });

  it('migrates from where it is, all or nothing, and refuses a newer format and one that was never released', async () => {
    const { migrate, query } = await newDatabase();
    const first = ['CREATE TABLE t (a INTEGER)', 'INSERT INTO t VALUES (1)'];
    await migrate({ 1: first });
    await expect(migrate({ 1: first, 2: ['DELETE FROM t', 'NONSENSE'] })).rejects.toThrow('syntax');
    await migrate({ 1: first, 2: ['ALTER TABLE t ADD b INTEGER DEFAULT 2'] });
    expect(await query('SELECT * FROM t')).toEqual([{ a: 1, b: 2 }]);
    await expect(migrate({ 1: first })).rejects.toThrow(
      'it has format version 2, and this Mantlet reads up to 1',
    );
    await expect(migrate({ 3: first })).rejects.toThrow(
      'it has format version 2, and this Mantlet reads 3 and later',
    );
  });
});

it('says so when the file is not a database', async () => {
  await expect(openStore(scratchFolder({ 'mantlet.db': 'x'.repeat(5000) }))).rejects.toThrow(
    /Could not open.*mantlet.db/,
  );
});

describe.skipIf(!postgres)('PostgreSQL', () => {
  it('names what is wrong with an address, and never its password', async () => {
    const withPassword = (url) => url.replace('@', ':hunter2@');
    const problems = {
      'mysql://u:hunter2@db.test/x': 'is not the address of a PostgreSQL database',
      'postgres://u:hunter2#x@db.test/x': 'percent-encoded',
      [withPassword(postgres.urlOf('none'))]: 'Create the database',
      [`${withPassword(postgres.urlOf('none'))}?application_name=a@b`]: postgres
        .urlOf('none')
        .replace('owner@', ''),
      [withPassword(postgres.urlOf('postgres', 'nobody'))]: 'Check the user and the password',
      [withPassword(postgres.urlOf('postgres'))]: 'owner of the database',
      [await postgres.database('ENCODING LATIN1')]: 'has the encoding LATIN1',
    };
    for (const [url, expected] of Object.entries(problems)) {
      const { message } = await opened('unused', url).catch((error) => error);
      expect(message).toContain(expected);
      expect(message).not.toContain('hunter2');
    }
  });

  it('fails a request during an outage, while long work waits and takes its lock again', async () => {
    const store = await opened('unused', await postgres.database());
    const lock = await store.locks.take('r', '');
    await postgres.crash();
    const waiting = runStoreOf(withLongWaits(store)).createRun(run('r'), [aCase]);
    await expect(runStoreOf(store).runs()).rejects.toThrow(/Could not reach postgres:\/\/127.0.0.1/);
    await postgres.start();
    await waiting;
    await until(() => store.locks.isTaken('r'));
    expect([(await runStoreOf(store).runs()).length, lock.signal.aborted]).toEqual([1, false]);
    lock.signal.addEventListener('abort', () => lock.release());
    await store.locks.askToRelease('r');
    expect(await store.locks.isTaken('r')).toBe(false);
  });
});
