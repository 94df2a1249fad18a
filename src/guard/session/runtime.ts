import type { ToolCall } from '../call/index.ts';
import type { SessionEvent } from './events.ts';
import type { GuardSettings } from './settings.ts';
import type { GuardState, Precomputed } from './state.ts';

/** State that the agent's tools change, and that the guard can restore after an attack. */
export interface RollbackHook {
  /** Unique within a session. */
  name: string;
  /** Saves the state, and returns a handle that is stored with the session. */
  snapshot(): string | Promise<string>;
  restore(handle: string): void | Promise<void>;
  /** Whether restoring undoes this call. A call that no hook claims is reported as irreversible. */
  undoes?(call: ToolCall): boolean;
}

/** Where entries are kept, as opaque strings. A `Map` will do. */
export interface MemoryStore {
  get(key: string): string | undefined | null | Promise<string | undefined | null>;
  set(key: string, entry: string): unknown;
  delete(key: string): unknown;
}

/** The internals of one session. Read `state` freely, but change it only through `record`. */
export interface SessionRuntime {
  scope: string;
  settings: GuardSettings;
  state: GuardState;
  hooks: RollbackHook[];
  store: MemoryStore;
  record(event: SessionEvent, precomputed?: Precomputed): void;
}
