/** Tests and their clean-up start processes and delete large folders, on a machine that other tests keep busy. */
export const TIMEOUTS = { testTimeout: 120_000, hookTimeout: 120_000 };
