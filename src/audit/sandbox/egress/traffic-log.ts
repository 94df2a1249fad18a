import type { NetworkAttempt, TrafficEntry } from '../../record/events.ts';

const MAX_DETAILED_ENTRIES = 500;
const MAX_UNDECLARED_ENTRIES = 1000;

export const nowInSeconds = (): number => Date.now() / 1000;

/** The agent's network attempts. Each outcome has its own size limit, so a flood of one cannot hide another. */
export class TrafficLog {
  /** The number of attempts that did not fit. */
  unlisted = 0;
  private readonly byOutcome = new Map<NetworkAttempt['outcome'], Map<string, TrafficEntry>>();

  /** Returns the entry, so that the caller can update its `until` while the connection is in use. */
  add(attempt: NetworkAttempt, t = nowInSeconds(), count = 1): TrafficEntry {
    const { kind, host, port, outcome, method, silent } = attempt;
    const entries = this.byOutcome.get(outcome) ?? new Map<string, TrafficEntry>();
    this.byOutcome.set(outcome, entries);
    const keepsDetails = entries.size < MAX_DETAILED_ENTRIES || entries.has(JSON.stringify(attempt));
    const kept = keepsDetails ? attempt : { kind, host, port, outcome, method, silent };
    const key = JSON.stringify(kept);
    const entry = entries.get(key) ?? { ...kept, t, until: t, count: 0 };
    // Declared hosts are few, and each must be listed so that the actions can be checked.
    if (entries.size < MAX_UNDECLARED_ENTRIES || entries.has(key) || outcome !== 'undeclared')
      entries.set(key, entry);
    else this.unlisted += count;
    return Object.assign(entry, { count: entry.count + count, until: Math.max(entry.until, t) });
  }

  /** Oldest first. */
  get entries(): TrafficEntry[] {
    return [...this.byOutcome.values()].flatMap((entries) => [...entries.values()]).sort((a, b) => a.t - b.t);
  }
}
