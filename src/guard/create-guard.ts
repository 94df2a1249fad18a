import { MantletError } from '../util/index.ts';
import type { Mode } from './policy/index.ts';
import {
  createSession,
  type GuardOptions,
  type GuardSettings,
  openSnapshot,
  resolveSettings,
  type Session,
  type SessionOptions,
} from './session/index.ts';

/** A policy, a key and any models. Make one for the application, and a session for each conversation. */
export interface Guard {
  readonly mode: Mode;
  /** The SHA-256 of the policy, with its mode and its defaults. Comments and layout do not change it. */
  readonly policyDigest: string;
  session(options?: SessionOptions): Session;
  /** Continues a session from its `toJSON()`. Hooks and the memory store are given again. */
  restore(snapshot: unknown, options?: Pick<SessionOptions, 'hooks' | 'memory'>): Session;
}

const settingsByGuard = new WeakMap<Guard, GuardSettings>();

/** For adapters. The settings hold the key, so they are not a property of the guard. */
export function settingsOf(guard: Guard): GuardSettings {
  const settings = settingsByGuard.get(guard);
  if (!settings) throw new MantletError('This guard was not made by createGuard.');
  return settings;
}

/** A guard that never touches the file system. `createGuard` in `mantlet` adds `realPath`, which follows links. */
export function createPureGuard(options: GuardOptions = {}): Guard {
  const settings = resolveSettings(options);
  const guard: Guard = {
    mode: settings.policy.mode,
    policyDigest: settings.policyDigest,
    session: (sessionOptions = {}) => createSession(settings, sessionOptions),
    restore(snapshot, sessionOptions = {}) {
      const { id, scope, events } = openSnapshot(settings, snapshot);
      return createSession(settings, { ...sessionOptions, id, scope }, events);
    },
  };
  settingsByGuard.set(guard, settings);
  return guard;
}
