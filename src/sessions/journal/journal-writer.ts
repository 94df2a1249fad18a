import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { lineOf, plural, sum, UnavailableError } from '../../util/index.ts';
import type { Redactor } from '../../util/secrets/index.ts';
import type { Entry, JournalStore, SessionRecord } from '../records.ts';
import { redactEntry } from './redact-event.ts';
import { StoredSecrets } from './late-secrets.ts';

/** One session's part of the journal. */
export interface Page {
  session: SessionRecord;
  redactor: Redactor;
  /** An entry leaves it only once it is stored. */
  unwritten: { entry: Entry; digest?: string; isRetry?: boolean }[];
}

const DELAY = 50;
const LONGEST_DELAY = 5000;
const FLUSH_MILLISECONDS = 60_000;

/** The entries that are not yet stored, as they will be. The redactor learns their secrets. */
export function redactUnwritten({ redactor, unwritten }: Page): Page['unwritten'] {
  const redact = (): Page['unwritten'] =>
    unwritten.map((each) => ({ ...each, entry: redactEntry(redactor, each.entry) }));
  const known = redactor.secrets.length;
  const entries = redact();
  // A secret may come before the place that names it.
  return redactor.secrets.length > known ? redact() : entries;
}

/** Redacts and stores what sessions did, in order. What cannot be stored is kept, and tried again. */
export class Journal {
  /** The pages with entries to store. */
  private readonly due = new Set<Page>();
  private readonly stored = new WeakMap<Page, StoredSecrets>();
  private timer: NodeJS.Timeout | undefined;
  private latest: Promise<boolean> = Promise.resolve(true);
  /** The attempt that waits for the one in progress. All who ask meanwhile share it. */
  private next: Promise<boolean> | undefined;
  /** Attempts that have failed in a row. */
  private failures = 0;

  constructor(
    private readonly store: JournalStore,
    private readonly warn: (message: string) => void,
  ) {}

  schedule(page: Page): void {
    this.due.add(page);
    this.timer ??= setTimeout(() => this.write(), DELAY);
  }

  /** Whether any session, in any process, has marked an entry with this digest. */
  async hasDigest(digest: string): Promise<boolean> {
    const isDue = [...this.due].some(({ unwritten }) => unwritten.some((each) => each.digest === digest));
    return isDue || this.store.hasDigest(digest);
  }

  /** Tries once to store all that is due, and says whether it did. It never rejects. */
  write(): Promise<boolean> {
    this.next ??= this.latest.then(() => {
      this.next = undefined;
      return this.attempt();
    });
    this.latest = this.next;
    return this.next;
  }

  /** For the end of the process: tries until all is stored, or says what was lost. It never rejects. */
  async flush(milliseconds = FLUSH_MILLISECONDS): Promise<void> {
    for (const deadline = Date.now() + milliseconds; !(await this.write()); await sleep(DELAY * 4)) {
      if (Date.now() < deadline) continue;
      const count = sum([...this.due].map(({ unwritten }) => unwritten.length));
      return this.warn(`Gave up on storing ${plural(count, 'record')} of sessions.`);
    }
  }

  private async attempt(): Promise<boolean> {
    clearTimeout(this.timer);
    this.timer = undefined;
    try {
      await this.writeApartIfNeeded([...this.due]);
      if (this.failures > 0) this.warn('The decisions that were waiting are now stored.');
      this.failures = 0;
      return true;
    } catch (error) {
      if (this.failures++ === 0)
        this.warn(`Some decisions could not be stored yet, and will be tried again: ${lineOf(error)}`);
      clearTimeout(this.timer);
      // The end of the process is for `flush` to delay.
      this.timer = setTimeout(
        () => this.write(),
        Math.min(DELAY * 2 ** this.failures, LONGEST_DELAY),
      ).unref();
      return false;
    }
  }

  /** If the store works and a batch fails, one session may be the cause. It must not hold up the others. */
  private async writeApartIfNeeded(pages: Page[]): Promise<void> {
    try {
      await this.writePages(pages);
    } catch (error) {
      if (pages.length === 1 || error instanceof UnavailableError) throw error;
      const errors: unknown[] = [];
      for (const page of pages) await this.writePages([page]).catch((each) => errors.push(each));
      if (errors.length > 0) throw errors[0];
    }
  }

  private async writePages(pages: Page[]): Promise<void> {
    if (pages.length === 0) return;
    // A commit can succeed though its reply is lost. The next attempt then knows its entries by their digests.
    const sent = pages.flatMap(({ unwritten }) => unwritten);
    for (const each of sent) each.digest ??= randomBytes(12).toString('base64url');
    const batch = pages.map((page) => ({ page, session: page.session, entries: redactUnwritten(page) }));
    for (const each of sent) each.isRetry = true;
    for (const page of pages)
      await this.storedSecretsOf(page).hideNew(page.unwritten.map(({ entry }) => entry));
    await this.store.append(batch);
    for (const { page, entries } of batch) {
      page.unwritten.splice(0, entries.length);
      if (page.unwritten.length === 0) this.due.delete(page);
    }
  }

  private storedSecretsOf(page: Page): StoredSecrets {
    const stored = this.stored.get(page) ?? new StoredSecrets(this.store, page.session.id, page.redactor);
    this.stored.set(page, stored);
    return stored;
  }
}
