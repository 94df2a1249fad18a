import { LRUCache } from 'lru-cache';

export interface SessionLimits {
  maxSessions: number;
  /** A session that is not used for this long ends. */
  sessionMinutes: number;
  /** The most new text that this process inspects for one request. Without it, the process takes on any work. */
  maxStepSize?: number;
}

/** The limit for all sessions together. The guard keeps several forms of each text, so this is about a gigabyte. */
const MAX_CHARACTERS = 150_000_000;

/** A cache of sessions, limited in number, idle time and size. Set a session again after it has grown. */
export function createSessionCache<Session extends { characters: number }>(limits: SessionLimits) {
  const cache = new LRUCache<string, { session: Session }>({
    max: limits.maxSessions,
    maxSize: MAX_CHARACTERS,
    sizeCalculation: ({ session }) => Math.min(MAX_CHARACTERS, session.characters + 1),
    ttl: Math.ceil(limits.sessionMinutes * 60_000),
    updateAgeOnGet: true,
  });
  setInterval(() => cache.purgeStale(), 60_000).unref();
  return {
    get: (key: string) => cache.get(key)?.session,
    // The cache measures an entry only when its value is a new object.
    set: (key: string, session: Session) => void cache.set(key, { session }),
    delete: (key: string) => cache.delete(key),
  };
}
