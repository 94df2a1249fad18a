import { hash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { openSqlite } from '../../store/sqlite/open-sqlite.ts';
import { StorageError } from '../../util/index.ts';
import { createRedactor, SECRET_PLACEHOLDER } from '../../util/secrets/index.ts';
import { Approvals } from '../approvals/approvals.ts';
import { JournalStore } from './journal-store.ts';
import { JournalWriter } from './journal-writer.ts';

async function setUp() {
  const folder = mkdtempSync(join(tmpdir(), 'mantlet-journal-'));
  const backend = await openSqlite(folder);
  onTestFinished(async () => {
    await backend.close();
    rmSync(folder, { recursive: true });
  });
  const store = new JournalStore(backend);
  const warnings = [];
  const journal = new JournalWriter(store, (message) => warnings.push(message));
  const open = (id = 'a') => {
    const redactor = createRedactor((secret) => hash('sha256', secret));
    const buffer = { session: { id, activeAt: 1 }, redactor, pending: [] };
    const record = (event, digest) => {
      buffer.pending.push({ event, digest });
      journal.schedule(buffer);
    };
    const add = (text, digest, t = 1) => record({ event: 'context', t, content: text, findings: [] }, digest);
    return { redactor, record, add };
  };
  const texts = async () =>
    (await store.events({})).map(({ event }) => event.content.replace(SECRET_PLACEHOLDER, '#'));
  const files = () => readdirSync(folder).map((name) => readFileSync(join(folder, name), 'latin1'));
  return { store, approvals: new Approvals(backend), journal, warnings, open, texts, files };
}

it('hides a secret in what was stored before it was known, also by an earlier process', async () => {
  const { journal, open, texts, files } = await setUp();
  const first = open();
  for (const text of ['Try tangerine, or else marmalade.', 'DB_PASS=tangerine']) {
    first.add(text);
    await journal.write();
  }
  expect(await texts()).toEqual(['Try #, or else marmalade.', 'DB_PASS=#']);

  const restarted = open();
  restarted.redactor.learn(first.redactor.secrets);
  restarted.add('Not tangerine: DB_PASS=marmalade');
  await journal.write();
  expect(await texts()).toEqual(['Try #, or else #.', 'DB_PASS=#', 'Not #: DB_PASS=#']);
  expect(files().join()).not.toMatch(/tangerine|marmalade/);
});

it.each([true, false])('hides a later secret in an approval (its call is stored: %s)', async (isStored) => {
  const { approvals, journal, open, files } = await setUp();
  const { record, add } = open();
  const decision = { reason: '"tangerine" would leave.', evidence: [] };
  const call = { tool: 'send', args: { body: 'Try tangerine' }, decision };
  const { id } = await approvals.request({ kind: 'call', ...call }, { digest: 'digest', subjects: ['a'] });
  record({ event: 'tool_call', approval_id: id, args: call.args, ruling: decision });
  if (isStored) await journal.write();
  add('DB_PASS=tangerine');
  await journal.write();

  expect(files().join()).not.toContain('tangerine');
  expect(await approvals.answer(id, 'approved')).toMatchObject({
    state: 'approved',
    args: { body: expect.stringMatching(/^Try redacted-/) },
  });
});

it('stores an event once though the reply to its commit was lost', async () => {
  const { store, journal, open, texts } = await setUp();
  const { add } = open();
  add('same', 'digest', 1);
  await journal.write();

  const append = store.append.bind(store);
  vi.spyOn(store, 'append')
    .mockRejectedValueOnce(new StorageError('It is locked.'))
    .mockImplementationOnce(async (batch) => {
      await append(batch);
      throw new StorageError('The connection ended.');
    });
  add('same', 'digest', 2);
  for (const text of ['one', 'one']) {
    add(text);
    expect(await journal.write()).toBe(false);
  }
  add('two');
  await journal.write();
  expect(await texts()).toEqual(['same', 'same', 'one', 'one', 'two']);
});

it('reads each event once, however many secrets follow, and rewrites only near a secret', async () => {
  const { store, journal, open, texts } = await setUp();
  const [read, rewritten] = [vi.spyOn(store, 'events'), vi.spyOn(store, 'rewriteEvents')];
  const { add } = open();
  add('I typed tangerine');
  for (let index = 0; index < 300; index++) {
    add(`DB_PASSWORD=${hash('sha1', `${index}`)}\n${'Some text. '.repeat(100)}`);
    await journal.write();
  }
  const rangesRewritten = () => rewritten.mock.calls.flatMap(([, ranges]) => ranges);
  expect(rangesRewritten()).toEqual([]);
  add('DB_PASS=tangerine');
  await journal.write();

  expect(read.mock.settledResults.flatMap(({ value }) => value)).toHaveLength(301);
  expect(rangesRewritten().map(({ after, before }) => before - after < 40)).toEqual([true]);
  expect((await texts())[0]).toBe('I typed #');
});

it('keeps what it could not store, and stores it in order without being asked again', async () => {
  const { store, journal, warnings, open, texts } = await setUp();
  const append = vi.spyOn(store, 'append');
  const { add } = open();
  for (const text of ['one', 'two']) {
    append.mockRejectedValueOnce(new StorageError('It is locked.'));
    add(text);
    expect(await journal.write()).toBe(false);
  }
  await vi.waitFor(async () => expect(await texts()).toEqual(['one', 'two']));
  expect(warnings).toEqual([expect.stringContaining('It is locked.'), expect.stringContaining('now stored')]);
});

it('stores each event once when writes overlap', async () => {
  const { journal, open, texts } = await setUp();
  const { add } = open();
  const writes = [];
  for (const text of 'abcdef') {
    add(text);
    writes.push(journal.write());
    await Promise.resolve();
  }
  await Promise.all(writes);
  expect(await texts()).toEqual([...'abcdef']);
});

it('waits at the end until all is stored, or says what is lost', async () => {
  const { store, journal, warnings, open, texts } = await setUp();
  const append = vi.spyOn(store, 'append').mockRejectedValue(new StorageError('It is locked.'));
  open().add('one');
  await journal.flush(0);
  expect(warnings.at(-1)).toBe('Gave up on storing 1 session event.');

  setTimeout(() => append.mockRestore(), 20);
  await journal.flush();
  expect(await texts()).toEqual(['one']);
});

it('lets no session that cannot be stored block another', async () => {
  const { journal, open, texts } = await setUp();
  const broken = open(null);
  broken.add('one');
  open('b').add('two');
  expect(await journal.write()).toBe(false);
  expect(await texts()).toContain('two');
});
