import type { Settings } from './settings.ts';
import type { RollbackHook } from './correct/hooks.ts';
import type { SessionEvent } from './events.ts';
import type { MemoryStore } from './memory/store.ts';
import type { Prepared, State } from './state.ts';

/** One session as the layers see it. They read `state`, and change it only through `record`. */
export interface Runtime {
  scope: string;
  settings: Settings;
  state: State;
  hooks: RollbackHook[];
  store: MemoryStore;
  record(event: SessionEvent, prepared?: Prepared): void;
}
