import { defineConfig } from 'vitest/config';

const timeouts = { testTimeout: 120_000, hookTimeout: 60_000 };
const ALONE = 'test/audit/alone.test.ts';

export default defineConfig({
  test: {
    globalSetup: 'test/audit/support/global-setup.ts',
    // Most tests wait on containers and chains, so two cores are worth three workers.
    maxWorkers: 3,
    projects: [
      { test: { ...timeouts, name: 'audit', include: ['test/audit/*.test.ts'], exclude: [ALONE] } },
      { test: { ...timeouts, name: 'alone', include: [ALONE], sequence: { groupOrder: 1 } } },
    ],
  },
});
