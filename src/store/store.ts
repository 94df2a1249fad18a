import { type Kysely, type RawBuilder, sql } from 'kysely';
import { MantletError, messageOf, StorageError, withTimeout } from '../util/index.ts';
import type { Queue } from './queue.ts';
import type { SessionState } from './session-state.ts';
import type { Tables } from './tables.ts';

export interface Lock {
  /** Aborts when the holder must stop: it was asked to, or another process took the lock during an outage. */
  signal: AbortSignal;
  release(): Promise<void>;
}

/** Named locks keep two processes from working on one run or listener. A lock is released when its process dies. */
export interface Locks {
  /** Rejects with the message `ifTaken` if another process holds the lock. */
  take(name: string, ifTaken: string): Promise<Lock>;
  isTaken(name: string): Promise<boolean>;
  /** Resolves when the holder has released the lock, or has had time to. Only PostgreSQL can reach the holder. */
  askToRelease?(name: string): Promise<void>;
}

export class LockIsTaken extends MantletError {
  constructor(message: string) {
    super(message, { hint: 'Wait for it, or stop it.' });
  }
}

/** An open SQLite or PostgreSQL database. Each part of Mantlet keeps its own queries. */
export interface Store {
  engine: 'sqlite' | 'postgresql';
  /** The folder or URL to show in messages. It holds no password. */
  location: string;
  database: Kysely<Tables>;
  /** The same database, whose statements wait out a restart or a long lock. */
  retryingDatabase: Kysely<Tables>;
  locks: Locks;
  /** What several machines share. Only PostgreSQL has it. */
  cluster?: {
    /** The encryption key, which is the same on every machine. */
    key: string;
    /** Rejects if other servers or workers were started with another key. The first to ask sets it. */
    checkKey(): Promise<void>;
    queue: Queue;
  };
  /** Opens the state of open sessions, which is encrypted with `key`. */
  openState(key: string): Promise<SessionState>;
  /** SQL for a value inside a row's JSON `body`, or for null if it is missing. */
  bodyField(...path: string[]): RawBuilder<unknown>;
  /** Runs a transaction that never overlaps another with the same `name`. */
  exclusiveTransaction(name: string, work: (transaction: Kysely<Tables>) => Promise<void>): Promise<void>;
  /**
   * A condition that gives one statement the same lock, on an engine whose transactions hold it while this process does
   * other work.
   */
  exclusiveCondition?(name: string): RawBuilder<boolean>;
  /** Overwrites the old versions of updated rows, where the engine can. */
  eraseOldRows?(): Promise<void>;
  close(): Promise<void>;
}

/** For long work, which waits minutes for a database that is restarting or locked. A request should fail instead. */
export const withLongWaits = (store: Store): Store => ({ ...store, database: store.retryingDatabase });

const PING_TIMEOUT_MS = 3000;

/** Rejects unless the database answers soon. */
export async function pingStore({ database, location }: Store): Promise<void> {
  await withTimeout(PING_TIMEOUT_MS, () => sql`SELECT 1`.execute(database)).catch((cause) => {
    throw cause instanceof StorageError ? cause : new StorageError(`${location} gave ${messageOf(cause)}.`);
  });
}
