import { type Kysely, type RawBuilder, sql } from 'kysely';
import type { SharedState } from '../sessions/records.ts';
import { MantletError, messageOf, StorageError, withTimeout } from '../util/index.ts';
import type { Queue } from './queue.ts';
import type { Tables } from './tables.ts';

export interface Lock {
  /** Aborted when the holder is to stop: it was asked to, or another process took the lock during an outage. */
  signal: AbortSignal;
  release(): Promise<void>;
}

/** Keep other processes from a run or a listener. A lock ends with its process, however that ends. */
export interface Locks {
  /** Whoever comes second is told `ifTaken`. */
  take(name: string, ifTaken: string): Promise<Lock>;
  isTaken(name: string): Promise<boolean>;
  /** Resolves once the holder has let go, or has had time to. Absent where it cannot be reached. */
  askToRelease?(name: string): Promise<void>;
}

/** What only a database server offers: work that several machines share. */
export interface Cluster {
  /** The same on every machine. */
  key: string;
  /** Rejects if servers or workers were started with another. The first to ask sets it. */
  checkKey(): Promise<void>;
  queue: Queue;
}

/** An open database, on SQLite or PostgreSQL. Each part has its own queries, such as `runsIn(store)`. */
export interface Store {
  engine: 'sqlite' | 'postgresql';
  /** For messages. It holds no password. */
  place: string;
  database: Kysely<Tables>;
  /** The same database, whose statements wait out a restart or a long lock. */
  patient: Kysely<Tables>;
  locks: Locks;
  cluster?: Cluster;
  /** Where open sessions are kept, encrypted under `key`. */
  openState(key: string): Promise<SharedState>;
  /** A value in a row's `body`, or null. */
  bodyField(...path: string[]): RawBuilder<unknown>;
  /** A transaction that runs beside no other of its `name`. */
  alone(name: string, work: (transaction: Kysely<Tables>) => Promise<void>): Promise<void>;
  /** Overwrites what changed rows held before, where the engine can. */
  eraseOldRows?(): Promise<void>;
  close(): Promise<void>;
}

/** The same store for long work, which waits minutes for a database that is restarting or locked. A request should not. */
export const withLongWaits = (store: Store): Store => ({ ...store, database: store.patient });

const PING_TIMEOUT_MS = 3000;

/** Rejects unless the database answers soon. */
export async function pingStore({ database, place }: Store): Promise<void> {
  await withTimeout(PING_TIMEOUT_MS, () => sql`SELECT 1`.execute(database)).catch((cause) => {
    throw cause instanceof StorageError ? cause : new StorageError(`${place} gave ${messageOf(cause)}.`);
  });
}

export class LockIsTaken extends MantletError {
  constructor(message: string) {
    super(message, { hint: 'Wait for it, or stop it.' });
  }
}

export function checkNotNewer(place: string, version: number, newest: number, otherPlace: string): void {
  if (version <= newest) return;
  throw new MantletError(`${place} has format version ${version}, and this Mantlet reads up to ${newest}.`, {
    hint: `Upgrade Mantlet, or set ${otherPlace}.`,
  });
}
