import { hash } from 'node:crypto';
import { MOST_KEEP_DAYS } from '../config/index.ts';
import type { Store } from '../store/index.ts';
import { lineOf, withTimeout } from '../util/index.ts';
import type { JournalStore, Retention, SharedState } from './records.ts';
import { SessionService, type SessionServiceOptions } from './session-service.ts';
import { approvalsIn } from './approvals.ts';
import { journalIn } from './journal/journal-store.ts';
import { pinsIn } from './pin-store.ts';
import { retentionIn } from './journal/retention.ts';

const MINUTE = 60_000;
/** In milliseconds. An MCP client gives up on a proxy that starts late, as it would behind a locked store. */
const FIRST_CLEANING = 1000;
const NAMES_ARE_MARKED = 'the names in the journal are marked';

/** Not keyed, and without the caller, so that a name is still known after an API key or the store's secret changes. */
export const markOfName = (name: string): string => hash('sha256', `session named ${name}`, 'base64');

/** The journal may be older than the open sessions: after an upgrade, or when only it was restored. */
async function markStoredNames(journal: JournalStore, state: SharedState): Promise<void> {
  if (await state.hasMarker(NAMES_ARE_MARKED)) return;
  const marks = (await journal.sessions()).flatMap(
    ({ channel, name, mark }) =>
      mark ?? (channel === 'gateway' && name !== undefined ? markOfName(name) : []),
  );
  await state.addMarkers([...new Set(marks), NAMES_ARE_MARKED]);
}

/** Opens what a server or a proxy keeps, and from then on deletes what has expired. With no `retention`, stored sessions stay, and its own are kept from other processes too. */
export async function openSessionService(
  options: Omit<SessionServiceOptions, 'state' | 'keepDays' | 'store'> & { store: Store },
  retention: Retention | undefined,
): Promise<SessionService> {
  const { store, key, log } = options;
  const state = await store.openState(key);
  const journal = journalIn(store);
  await markStoredNames(journal, state);
  const repeat = (minutes: number, work: () => Promise<void>): Promise<void> => {
    const attempt = (): Promise<void> =>
      work().catch((error) => log(`Old sessions could not be deleted: ${lineOf(error)}`));
    setInterval(attempt, minutes * MINUTE).unref();
    return withTimeout(FIRST_CLEANING, attempt).catch(() => {});
  };
  await repeat(1, () => state.deleteExpired());
  if (retention) await repeat(60, () => retentionIn(store).apply(retention));
  return new SessionService({
    ...options,
    store: { journal, approvals: approvalsIn(store), pins: pinsIn(store), cluster: store.cluster },
    state,
    keepDays: retention ? retention.days : MOST_KEEP_DAYS,
  });
}
