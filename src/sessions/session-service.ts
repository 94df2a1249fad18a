import { createHmac, hash } from 'node:crypto';
import { MAX_KEEP_DAYS } from '../config/index.ts';
import type { Guard } from '../guard/index.ts';
import { errorForLog, type LogLevel } from '../monitoring/index.ts';
import type { SessionState, Store } from '../store/index.ts';
import { distinct, withTimeout } from '../util/index.ts';
import { Approvals } from './approvals/approvals.ts';
import { JournalStore } from './journal/journal-store.ts';
import { JournalWriter } from './journal/journal-writer.ts';
import { applyRetention, type Retention } from './journal/retention.ts';
import { PinStore } from './pin-store.ts';
import type { PolicySource } from './policy-source.ts';

/** What the proxy, the gateway and the API share: the policy, the open sessions, the journal and the approvals. */
export interface SessionService {
  policy: PolicySource;
  /** The guard for the policy that applies now. It is another after each edit, so do not keep it. */
  readonly guard: Guard;
  state: SessionState;
  journal: JournalWriter;
  approvals: Approvals;
  pins: PinStore;
  /** How long its sessions must be kept, if the user set that. */
  keepDays: number | undefined;
  /** Writes to the operator's log. The text may come from an attacker. */
  log(message: string, level?: LogLevel): void;
  /** A keyed hash, which cannot be used to guess a secret in the text. */
  digest(text: string): string;
  /** Waits until the pending events are stored, but not for a locked store: the journal keeps trying. */
  writeJournal(): Promise<void>;
}

/** With SQLite, only a lock makes a write wait. */
const JOURNAL_TIMEOUT_MS = { sqlite: 100, postgresql: 10_000 };
/** An MCP client gives up on a proxy that starts late, as it would behind a locked store. */
const FIRST_CLEANUP_TIMEOUT_MS = 1000;
/** The marker that says that `markStoredSessions` has run. */
const JOURNAL_IS_MARKED = 'the names in the journal are marked';

/** The hash has no key and no caller, so that a name stays tainted after an API key or the store's secret changes. */
export const taintMarkerOfName = (name: string): string => hash('sha256', `session named ${name}`, 'base64');

/** Taints the names in a journal that is older than the open sessions: after an upgrade, or if only it was restored. */
async function markStoredSessions(journal: JournalStore, state: SessionState): Promise<void> {
  if (await state.hasMarker(JOURNAL_IS_MARKED)) return;
  const markers = (await journal.sessions()).flatMap(
    ({ channel, name, mark }) =>
      mark ?? (channel === 'gateway' && name !== undefined ? taintMarkerOfName(name) : []),
  );
  await state.addMarkers([...distinct(markers), JOURNAL_IS_MARKED]);
}

/**
 * Opens the service, and from then on deletes what has expired. Without a `retention`, it deletes no stored session,
 * and tells other processes to keep its own. A server's workers leave the cleaning up to the server.
 */
export async function openSessionService(
  { policy, store, key, log }: Pick<SessionService, 'policy' | 'log'> & { store: Store; key: string },
  retention: Retention | undefined,
  { cleansUp = true } = {},
): Promise<SessionService> {
  const state = await store.openState(key);
  const journal = new JournalWriter(new JournalStore(store), log);
  await markStoredSessions(journal.store, state);

  async function cleanUpEvery(minutes: number, cleanUp: () => Promise<void>): Promise<void> {
    const attempt = () =>
      cleanUp().catch((error) => log(`Old sessions could not be deleted: ${errorForLog(error)}`));
    setInterval(attempt, minutes * 60_000).unref();
    await withTimeout(FIRST_CLEANUP_TIMEOUT_MS, attempt).catch(() => {});
  }
  if (cleansUp) await cleanUpEvery(1, () => state.deleteExpired());
  if (cleansUp && retention) await cleanUpEvery(60, () => applyRetention(store, retention));

  return {
    policy,
    get guard() {
      return policy.guard;
    },
    state,
    journal,
    approvals: new Approvals(store, log, state),
    pins: new PinStore(store),
    keepDays: retention ? retention.days : MAX_KEEP_DAYS,
    log,
    digest: (text) => createHmac('sha256', key).update(text).digest('hex'),
    writeJournal: () => journal.writeUnlessStuck(JOURNAL_TIMEOUT_MS[store.engine]),
  };
}
