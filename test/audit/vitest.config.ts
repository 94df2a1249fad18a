import { defineConfig } from 'vitest/config';
import { TIMEOUTS } from '../support/timeouts.ts';

const ALONE = 'test/audit/alone.test.ts';

export default defineConfig({
  test: {
    globalSetup: 'test/audit/support/global-setup.ts',
    // Most tests wait on containers and chains, so two cores are worth three workers.
    maxWorkers: 3,
    projects: [
      { test: { ...TIMEOUTS, name: 'audit', include: ['test/audit/*.test.ts'], exclude: [ALONE] } },
      { test: { ...TIMEOUTS, name: 'alone', include: [ALONE], sequence: { groupOrder: 1 } } },
    ],
  },
});
