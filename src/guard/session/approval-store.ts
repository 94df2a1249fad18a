/** Remembers approvals until they are used. Share one between processes, with an atomic `take`. */
export interface ApprovalStore {
  /** `expiresAt` is in milliseconds since 1970. */
  put(key: string, expiresAt: number): void | Promise<void>;
  /** Removes the key, and returns its expiry if it was there. */
  take(key: string): number | undefined | Promise<number | undefined>;
}

export function inMemoryApprovals(clock: () => number): ApprovalStore {
  const expiries = new Map<string, number>();
  return {
    put(key, expiresAt) {
      // Insertion order is expiry order, so the expired ones are at the front.
      for (const [oldKey, expiry] of expiries) {
        if (expiry > clock()) break;
        expiries.delete(oldKey);
      }
      expiries.delete(key);
      expiries.set(key, expiresAt);
    },
    take(key) {
      const expiresAt = expiries.get(key);
      expiries.delete(key);
      return expiresAt;
    },
  };
}
