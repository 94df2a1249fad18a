// Measures redaction both ways on recorded sessions: secrets that are put in must go, and the rest must stay.
import { hash } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputProcessor } from '../src/cli/inputs.ts';
import { parseTranscript, type TranscriptItem } from '../src/integrations/replay/parse-transcript.ts';
import { JournalStore } from '../src/sessions/index.ts';
import type { JournalBuffer } from '../src/sessions/journal/journal-store.ts';
import { JournalWriter } from '../src/sessions/journal/journal-writer.ts';
import { openSqlite } from '../src/store/sqlite/open-sqlite.ts';
import { seededRandom, sum } from '../src/util/index.ts';
import { createRedactor, type Redactor, SECRET_PLACEHOLDER } from '../src/util/secrets/index.ts';
import { heading, report, reportRatio } from './measure.ts';
import { seeds } from './seeded-secrets.ts';

const ENTRIES = 2000;
const ENTRIES_COMPARED = 100;
const ENTRY_CHARACTERS = 4000;

const newRedactor = (): Redactor => createRedactor((secret) => hash('sha256', secret));

function textOf(step: TranscriptItem): string {
  const value =
    step.kind === 'call' ? step.call.args : step.kind === 'content' ? step.input.content : step.text;
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
}

function reportShare(name: string, count: number, all: number, max: number): void {
  report(`${name}, %`, `${count} of ${all}`, (100 * count) / all, max);
}

/** Whatever changes counts, even a true secret that the recording holds. */
function reportChanged(sessions: string[][]): void {
  const lost = sessions.flatMap((texts) => {
    const redactor = newRedactor();
    // As in the store, a secret is also hidden in the texts before the one that names it.
    for (const text of texts) redactor.text(text);
    return texts.map((text) => {
      const redacted = redactor.text(text);
      return redacted === text
        ? 0
        : Math.max(1, text.length - redacted.replace(SECRET_PLACEHOLDER, '').length);
    });
  });
  reportShare('ordinary texts changed', lost.filter(Boolean).length, lost.length, 0.5);
  reportShare(
    'ordinary characters changed',
    sum(lost),
    sum(sessions.flat().map(({ length }) => length)),
    0.01,
  );
}

/** Each session gets a secret of each form, between two lines of one of its texts. JSON is a text by itself. */
function reportHidden(sessions: string[][]): void {
  const results = sessions.flatMap((texts, index) => {
    const random = seededRandom('secrets', index);
    return seeds(random).map(({ place, secret, text }) => {
      const lines = (texts[Math.floor(random() * texts.length)] ?? '').split('\n');
      const seeded =
        place === 'JSON' ? [text] : lines.toSpliced(Math.floor(random() * lines.length), 0, text);
      const redactor = newRedactor();
      const ordinary = lines.join('\n');
      // No six characters of it in a row may be left.
      const parts = [...secret].map((_, start) => secret.slice(start, start + 6)).slice(0, -5);
      const isLeft = (redacted: string): boolean =>
        parts.some((part) => redacted.includes(part) && !ordinary.includes(part));
      return {
        place,
        isLeft: isLeft(redactor.text(seeded.join('\n'))),
        isEchoed: isLeft(redactor.text(`I used ${secret}.`)),
      };
    });
  });
  for (const place of new Set(results.map((result) => result.place))) {
    const own = results.filter((result) => result.place === place);
    reportShare(`left in ${place}`, own.filter(({ isLeft }) => isLeft).length, own.length, 5);
  }
  reportShare('all secrets left', results.filter(({ isLeft }) => isLeft).length, results.length, 2);
  reportShare(
    'left where repeated unnamed',
    results.filter(({ isEchoed }) => isEchoed).length,
    results.length,
    2,
  );
}

/** The processor time of storing a hundred entries, each with a new secret, late and early in a session. */
async function lateAndEarly(ordinary: string): Promise<[number, number]> {
  const folder = mkdtempSync(join(tmpdir(), 'mantlet-secrets-'));
  const backend = await openSqlite(folder);
  const journal = new JournalWriter(new JournalStore(backend), console.error);
  const random = seededRandom('cost');

  function writerFor(id: string): (index: number) => Promise<number> {
    const session = {
      id,
      channel: 'api',
      mode: 'balanced',
      task: 'seen',
      startedAt: 0,
      activeAt: 0,
    } as const;
    const buffer: JournalBuffer = { session, redactor: newRedactor(), pending: [] };
    return async (index) => {
      const start = (index * ENTRY_CHARACTERS) % Math.max(1, ordinary.length - ENTRY_CHARACTERS);
      const text = `DB_PASSWORD=${hash('sha1', `${random()}`, 'base64url')}\n${ordinary.slice(start, start + ENTRY_CHARACTERS)}`;
      const before = process.cpuUsage();
      buffer.pending.push({ event: { event: 'answer', content: text, policy_ms: 0 } });
      journal.schedule(buffer);
      await journal.flush();
      return sum(Object.values(process.cpuUsage(before))) / 1000;
    };
  }

  try {
    const [late, early] = [writerFor('a'), writerFor('b')];
    const times: [number, number] = [0, 0];
    for (let index = 0; index < ENTRIES - ENTRIES_COMPARED; index++) await late(index);
    // Both get the same texts. Whichever goes second finds the processor's caches warm, so they take turns.
    for (let index = ENTRIES - ENTRIES_COMPARED; index < ENTRIES; index++) {
      for (const side of index % 2 ? ([0, 1] as const) : ([1, 0] as const))
        times[side] += await (side === 0 ? late : early)(index);
    }
    return times;
  } finally {
    await backend.close();
    rmSync(folder, { recursive: true });
  }
}

export async function measureRedaction(paths: string[]): Promise<void> {
  const files = paths.flatMap((path) =>
    statSync(path).isDirectory() ? readdirSync(path).map((name) => join(path, name)) : path,
  );
  const sessions: string[][] = [];
  await new InputProcessor().eachRecord(
    files,
    async (value, place) => void sessions.push(parseTranscript(value, place).steps.map(textOf)),
  );
  if (sessions.length === 0) throw new Error('Name a folder or files of transcripts.');
  heading(`Redaction on ${sessions.length} recorded sessions`);
  reportHidden(sessions);
  reportChanged(sessions);
  reportRatio(
    'last 100 of 2,000 entries / first 100',
    await lateAndEarly(sessions.flat().join('\n')),
    'ms',
    1.5,
  );
}
