import { lineOf } from '../../core/errors.ts';
import type { Entry, JournalStore, SessionRecord } from './records.ts';
import type { Redactor } from './redact.ts';
import { redactEntry } from './redact-entry.ts';

/** One session's part of the journal. */
export interface Page {
  session: SessionRecord;
  redactor: Redactor;
  unwritten: { entry: Entry; digest?: string }[];
  /** How many secrets the redactor knew at the last write. Absent until the first. */
  knownWhenWritten?: number;
}

const DELAY = 50;

/** Redacts and stores what sessions did, a moment later and in batches, so that no call waits for the disk. */
export class Journal {
  private readonly due = new Set<Page>();
  private timer: NodeJS.Timeout | undefined;
  private writing: Promise<void> = Promise.resolve();

  constructor(
    private readonly store: JournalStore,
    private readonly warn: (message: string) => void,
  ) {}

  schedule(page: Page): void {
    this.due.add(page);
    this.timer ??= setTimeout(() => this.flush(), DELAY);
  }

  /** Whether any session, in any process, has marked an entry with this digest. */
  async hasDigest(digest: string): Promise<boolean> {
    const isDue = [...this.due].some(({ unwritten }) => unwritten.some((each) => each.digest === digest));
    await this.writing;
    return isDue || this.store.hasDigest(digest);
  }

  /** Never rejects: the verdicts have been given, and a record that fails changes none of them. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const pages = [...this.due];
    this.due.clear();
    this.writing = this.writing
      .then(() => this.write(pages))
      .catch((error) => this.warn(`Some decisions could not be stored: ${lineOf(error)}`));
    return this.writing;
  }

  private async write(pages: Page[]): Promise<void> {
    const batch: Parameters<JournalStore['append']>[0] = [];
    for (const page of pages) {
      const { session, redactor, knownWhenWritten } = page;
      const redact = (entries: Page['unwritten']): Page['unwritten'] =>
        entries.map(({ entry, digest }) => ({ entry: redactEntry(redactor, entry), digest }));
      let entries = redact(page.unwritten.splice(0));
      // A password in the user's message looks like any word, until a call gives it as one.
      if (redactor.known > (knownWhenWritten ?? 0)) {
        entries = redact(entries);
        if (knownWhenWritten !== undefined)
          await this.store.rewrite(session.id, (entry) => redactEntry(redactor, entry));
      }
      page.knownWhenWritten = redactor.known;
      batch.push({ session, entries });
    }
    if (batch.length > 0) await this.store.append(batch);
  }
}
