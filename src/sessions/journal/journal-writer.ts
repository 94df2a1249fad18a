import { randomUUID } from 'node:crypto';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { errorForLog } from '../../monitoring/index.ts';
import { plural, sum, UnavailableError, withTimeout } from '../../util/index.ts';

import type { PendingEvent } from './append-events.ts';
import type { JournalBuffer, JournalStore } from './journal-store.ts';
import { LateSecrets } from './late-secrets.ts';
import { redactEvent } from './redact-event.ts';

const WRITE_DELAY_MS = 50;
const MAX_RETRY_DELAY_MS = 5000;
const FLUSH_TIMEOUT_MS = 60_000;

/** Returns the pending events as they will be stored. The redactor learns their secrets. */
export function redactPending({ redactor, pending }: JournalBuffer): PendingEvent[] {
  const redact = () => pending.map((item) => ({ ...item, event: redactEvent(redactor, item.event) }));
  const known = redactor.secrets.length;
  const events = redact();
  // A value may appear before the text that shows it to be a secret.
  return redactor.secrets.length > known ? redact() : events;
}

/** Redacts and stores the events of sessions, in order. What cannot be stored is kept and tried again. */
export class JournalWriter {
  /** The buffers that have events to store. */
  private readonly due = new Set<JournalBuffer>();
  private readonly lateSecrets = new WeakMap<JournalBuffer, LateSecrets>();
  private timer: NodeJS.Timeout | undefined;
  private latestAttempt = Promise.resolve(true);
  /** The attempt that waits for the one in progress. Everyone who asks in the meantime shares it. */
  private nextAttempt: Promise<boolean> | undefined;
  private consecutiveFailures = 0;

  constructor(
    readonly store: JournalStore,
    private readonly warn: (message: string) => void,
  ) {}

  get hasPending(): boolean {
    return this.due.size > 0;
  }

  schedule(buffer: JournalBuffer): void {
    this.due.add(buffer);
    this.timer ??= setTimeout(() => this.write(), WRITE_DELAY_MS);
  }

  /** Whether any session, in any process, has recorded an event with this digest. */
  async hasDigest(digest: string): Promise<boolean> {
    const isPending = [...this.due].some(({ pending }) => pending.some((item) => item.digest === digest));
    return isPending || this.store.hasDigest(digest);
  }

  /** Tries once to store every pending event, and returns whether it did. It never rejects. */
  write(): Promise<boolean> {
    this.nextAttempt ??= this.latestAttempt.then(() => {
      this.nextAttempt = undefined;
      return this.attempt();
    });
    this.latestAttempt = this.nextAttempt;
    return this.nextAttempt;
  }

  /** Waits for `write`, but gives up once nothing has been stored for `timeoutMs`. It never rejects. */
  async writeUnlessStuck(timeoutMs: number): Promise<void> {
    const written = this.write().then(() => true);
    for (let commits = -1; commits !== this.store.commits; ) {
      commits = this.store.commits;
      if (await withTimeout(timeoutMs, () => written).catch(() => false)) return;
      // The time may have gone to other work, while the write only waited for its turn.
      await setImmediate();
    }
  }

  /** For the end of the process: tries until everything is stored, or warns of what is lost. It never rejects. */
  async flush(timeoutMs = FLUSH_TIMEOUT_MS): Promise<void> {
    for (const deadline = Date.now() + timeoutMs; !(await this.write()); await sleep(WRITE_DELAY_MS * 4)) {
      if (Date.now() < deadline) continue;
      const count = sum([...this.due].map(({ pending }) => pending.length));
      return this.warn(`Gave up on storing ${plural(count, 'session event')}.`);
    }
  }

  private async attempt(): Promise<boolean> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const buffers = [...this.due];
    try {
      await this.writeBuffers(buffers).catch((error) => this.writeSeparately(buffers, error));
      if (this.consecutiveFailures > 0) this.warn('The decisions that were waiting are now stored.');
      this.consecutiveFailures = 0;
      return true;
    } catch (error) {
      if (this.consecutiveFailures++ === 0)
        this.warn(`Some decisions could not be stored yet, and will be tried again: ${errorForLog(error)}`);
      clearTimeout(this.timer);
      const delay = Math.min(WRITE_DELAY_MS * 2 ** this.consecutiveFailures, MAX_RETRY_DELAY_MS);
      // Only `flush` may keep the process alive.
      this.timer = setTimeout(() => this.write(), delay).unref();
      return false;
    }
  }

  /** If a batch failed while the store works, one session may be the cause, and it must not block the others. */
  private async writeSeparately(buffers: JournalBuffer[], batchError: unknown): Promise<void> {
    if (buffers.length === 1 || batchError instanceof UnavailableError) throw batchError;
    const errors: unknown[] = [];
    for (const buffer of buffers) await this.writeBuffers([buffer]).catch((error) => errors.push(error));
    if (errors.length > 0) throw errors[0];
  }

  private async writeBuffers(buffers: JournalBuffer[]): Promise<void> {
    if (buffers.length === 0) return;
    // A commit can succeed though its reply is lost. The next attempt then recognises its events by their digests.
    const sent = buffers.flatMap(({ pending }) => pending);
    for (const item of sent) item.digest ??= randomUUID();
    const batch = buffers.map((buffer) => ({ ...buffer, events: redactPending(buffer) }));
    for (const item of sent) item.isRetry = true;
    for (const buffer of buffers) {
      const lateSecrets = this.lateSecrets.get(buffer) ?? new LateSecrets(this.store, buffer);
      this.lateSecrets.set(buffer, lateSecrets);
      await lateSecrets.hide();
    }
    await this.store.append(batch);
    for (const { pending, events } of batch) pending.splice(0, events.length);
    for (const buffer of buffers) if (buffer.pending.length === 0) this.due.delete(buffer);
  }
}
