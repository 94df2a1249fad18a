import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { TIMEOUTS } from './test/support/timeouts.ts';

const MOCKS_A_MODULE = 'test/input-limits.test.ts';

export default defineConfig({
  test: {
    ...TIMEOUTS,
    unstubEnvs: true,
    // Most tests wait on other processes, so two cores are worth three workers.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    projects: [
      // Loading the source again for each file would double the time.
      { extends: true, test: { name: 'unit', include: ['src/**/*.test.ts'], isolate: false } },
      { extends: true, test: { name: 'mocked', include: [MOCKS_A_MODULE] } },
      {
        extends: true,
        test: {
          name: 'built',
          isolate: false,
          exclude: [MOCKS_A_MODULE],
          include: [
            'test/*.test.ts',
            'test/{guard,hooks,integrations,mcp,sessions,bench,gate,console}/*.test.ts',
          ],
        },
      },
    ],
  },
});
