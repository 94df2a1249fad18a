import { hash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { openSqlite } from '../../store/sqlite/open-sqlite.ts';
import { StorageError } from '../../util/index.ts';
import { createRedactor, PLACEHOLDER } from '../../util/secrets/index.ts';
import { Journal } from './journal-writer.ts';
import { approvalsIn } from '../approvals.ts';
import { journalIn } from './journal-store.ts';

async function setUp() {
  const folder = mkdtempSync(join(tmpdir(), 'mantlet-journal-'));
  const backend = await openSqlite(folder);
  onTestFinished(async () => {
    await backend.close();
    rmSync(folder, { recursive: true });
  });
  const store = journalIn(backend);
  const warnings = [];
  const journal = new Journal(store, (message) => warnings.push(message));
  const open = (id = 'a') => {
    const redactor = createRedactor((secret) => hash('sha256', secret));
    const page = { session: { id, activeAt: 1 }, redactor, unwritten: [] };
    const record = (entry, digest) => {
      page.unwritten.push({ entry, digest });
      journal.schedule(page);
    };
    const add = (text, digest, at = 1) => record({ type: 'content', at, text, findings: [] }, digest);
    return { redactor, record, add };
  };
  const texts = async () =>
    (await store.entries({})).map(({ entry }) => entry.text.replace(PLACEHOLDER, '#'));
  const files = () => readdirSync(folder).map((name) => readFileSync(join(folder, name), 'latin1'));
  return { store, approvals: approvalsIn(backend), journal, warnings, open, texts, files };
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
  const approval = { kind: 'call', id: 'b', state: 'pending', expiresAt: Date.now() + 60_000, ...call };
  await approvals.add(approval, { subject: 'a', digest: 'c' }, 60_000);
  record({ type: 'call', approvalId: 'b', ...call });
  if (isStored) await journal.write();
  add('DB_PASS=tangerine');
  await journal.write();

  expect(files().join()).not.toContain('tangerine');
  expect(await approvals.answer('b', 'approved')).toMatchObject({
    state: 'approved',
    args: { body: expect.stringMatching(/^Try redacted-/) },
  });
});

it('stores an entry once though the reply to its commit was lost', async () => {
  const { store, journal, open, texts } = await setUp();
  const { add } = open();
  add('same', 'digest', 1);
  await journal.write();

  const { append } = store;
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

it('reads each entry once, however many secrets follow, and rewrites only near a secret', async () => {
  const { store, journal, open, texts } = await setUp();
  const [read, rewritten] = [vi.spyOn(store, 'entries'), vi.spyOn(store, 'rewrite')];
  const { add } = open();
  add('I typed tangerine');
  for (let index = 0; index < 300; index++) {
    add(`DB_PASSWORD=${hash('sha1', `${index}`)}\n${'Some text. '.repeat(100)}`);
    await journal.write();
  }
  expect(rewritten).not.toHaveBeenCalled();
  add('DB_PASS=tangerine');
  await journal.write();

  expect(read.mock.settledResults.flatMap(({ value }) => value)).toHaveLength(301);
  const [[, , ranges]] = rewritten.mock.calls;
  expect(ranges.map(({ after, before }) => before - after < 40)).toEqual([true]);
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

it('stores each entry once when writes overlap', async () => {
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
  expect(warnings.at(-1)).toBe('Gave up on storing 1 record of sessions.');

  setTimeout(() => append.mockRestore(), 20);
  await journal.flush();
  expect(await texts()).toEqual(['one']);
});

it('lets no session that cannot be stored hold up another', async () => {
  const { journal, open, texts } = await setUp();
  const broken = open(null);
  broken.add('one');
  open('b').add('two');
  expect(await journal.write()).toBe(false);
  expect(await texts()).toContain('two');
});
