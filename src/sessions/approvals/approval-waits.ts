import { setTimeout as sleep } from 'node:timers/promises';

const POLL_INTERVAL_MS = 200;
/** A wait for the others ends this long before an approval that was given would expire. */
const EXPIRY_MARGIN_MS = 2000;

/** Waits for answers. It polls, because any process may give one, and all waits share each read of the store. */
export class ApprovalWaits<Approval extends { id: string; state: string; expiresAt: number }> {
  private next: { ids: Set<string>; found: Promise<Approval[] | undefined> } | undefined;
  private hasEnded = false;

  constructor(private readonly read: (ids: string[]) => Promise<Approval[]>) {}

  /**
   * Resolves when none of the approvals is pending, at `deadline`, or when `signal` aborts. It returns them as they were
   * last read, without those that were deleted, or undefined if the store could not be read. It never rejects.
   */
  async forAnswers(ids: string[], deadline: number, signal: AbortSignal): Promise<Approval[] | undefined> {
    for (;;) {
      const approvals = (await this.poll(ids))?.filter(({ id }) => ids.includes(id));
      const now = Date.now();
      const isAnswered = approvals?.every(({ state }) => state !== 'pending');
      const wouldLoseOne = approvals?.some(
        ({ state, expiresAt }) => state === 'approved' && expiresAt - now < EXPIRY_MARGIN_MS,
      );
      if (isAnswered || wouldLoseOne || now >= deadline || signal.aborted || this.hasEnded) return approvals;
    }
  }

  /** For a shutdown: every wait ends at its next read. */
  end(): void {
    this.hasEnded = true;
  }

  private poll(ids: string[]): Promise<Approval[] | undefined> {
    if (!this.next) {
      const all = new Set<string>();
      const found = sleep(POLL_INTERVAL_MS).then(() => {
        this.next = undefined;
        return this.read([...all]).catch(() => undefined);
      });
      this.next = { ids: all, found };
    }
    for (const id of ids) this.next.ids.add(id);
    return this.next.found;
  }
}
