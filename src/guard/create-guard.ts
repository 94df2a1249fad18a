import { createSession, type Session, type SessionOptions } from './session/session.ts';
import { openSnapshot } from './session/snapshot.ts';
import { type GuardOptions, settle } from './settings.ts';
import type { Mode } from './types.ts';

/** A policy, a key and any models. Make one for the application, and a session for each conversation. */
export interface Guard {
  readonly mode: Mode;
  session(options?: SessionOptions): Session;
  /** Continues a session from its `toJSON()`. Hooks and the memory store are given again. */
  restore(snapshot: unknown, options?: Pick<SessionOptions, 'hooks' | 'memory'>): Session;
}

export function createGuard(options: GuardOptions = {}): Guard {
  const settings = settle(options);
  return {
    mode: settings.policy.mode,
    session: (sessionOptions = {}) => createSession(settings, sessionOptions),
    restore(snapshot, sessionOptions = {}) {
      const { id, scope, events } = openSnapshot(settings, snapshot);
      return createSession(settings, { ...sessionOptions, id, scope }, events);
    },
  };
}
