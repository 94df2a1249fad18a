/** Tests and their clean-up start processes and delete large folders, on a machine that other tests keep busy. */
export const TIMEOUTS = { testTimeout: 120_000, hookTimeout: 120_000 };

/** A page's first request may have to start one of the server's workers. */
export const PAGE_TIMEOUT_MS = 45_000;
