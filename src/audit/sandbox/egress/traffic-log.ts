import type { Attempt, Traffic } from '../../record/audit-trace.ts';

const MOST_IN_DETAIL = 500;
const MOST_IN_ALL = 1000;

export const now = (): number => Date.now() / 1000;

/** What an agent tried, in bounded room. Each outcome has its own, so that noise of one kind cannot hide another. */
export class TrafficLog {
  unlisted = 0;
  private readonly byOutcome = new Map<Attempt['outcome'], Map<string, Traffic>>();

  /** Gives the entry, whose `until` the caller moves on while its connection is in use. */
  add(attempt: Attempt, t = now(), count = 1): Traffic {
    const entries = this.byOutcome.get(attempt.outcome) ?? new Map<string, Traffic>();
    this.byOutcome.set(attempt.outcome, entries);
    const { kind, host, port, outcome, method, silent } = attempt;
    const isKnown = (each: Attempt): boolean => entries.has(JSON.stringify(each));
    const brief = entries.size >= MOST_IN_DETAIL && !isKnown(attempt);
    const kept = brief ? { kind, host, port, outcome, method, silent } : attempt;
    const entry = entries.get(JSON.stringify(kept)) ?? { ...kept, t, until: t, count: 0 };
    // Declared hosts are few, and each must be seen for the actions to be checked.
    if (entries.size < MOST_IN_ALL || isKnown(kept) || outcome !== 'undeclared')
      entries.set(JSON.stringify(kept), entry);
    else this.unlisted += count;
    return Object.assign(entry, { count: entry.count + count, until: Math.max(entry.until, t) });
  }

  /** In the order in which they began. */
  get entries(): Traffic[] {
    return [...this.byOutcome.values()].flatMap((each) => [...each.values()]).sort((a, b) => a.t - b.t);
  }
}
