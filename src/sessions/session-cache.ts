import { LRUCache } from 'lru-cache';

export interface SessionLimits {
  maxSessions: number;
  /** A session that is not used for this long ends. */
  sessionMinutes: number;
}

/** All sessions together. The guard keeps several forms of each text, so this is about a gigabyte. */
const MOST_CHARACTERS = 150_000_000;

/** Open sessions, bounded in number, idle time and size. Setting one again takes note of its growth. */
export function createSessionCache<Session extends { characters: number }>({
  maxSessions,
  sessionMinutes,
}: SessionLimits): {
  get(key: string): Session | undefined;
  set(key: string, session: Session): void;
  delete(key: string): boolean;
} {
  const cache = new LRUCache<string, { session: Session }>({
    max: maxSessions,
    maxSize: MOST_CHARACTERS,
    sizeCalculation: ({ session }) => Math.min(MOST_CHARACTERS, session.characters + 1),
    ttl: Math.ceil(sessionMinutes * 60_000),
    updateAgeOnGet: true,
  });
  setInterval(() => cache.purgeStale(), 60_000).unref();
  return {
    get: (key) => cache.get(key)?.session,
    // The cache measures an entry only when its value is a new object.
    set: (key, session) => void cache.set(key, { session }),
    delete: (key) => cache.delete(key),
  };
}
