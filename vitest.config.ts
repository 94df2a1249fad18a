import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    testTimeout: 120_000,
    hookTimeout: 60_000,
    // Most tests wait on other processes, so two cores are worth three workers.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    projects: [
      // Loading the source again for each file would double the time.
      { extends: true, test: { name: 'unit', include: ['src/**/*.test.ts'], isolate: false } },
      {
        extends: true,
        test: {
          name: 'built',
          include: ['test/*.test.ts', 'test/{guard,integrations,mcp,sessions,bench,gate,console}/*.test.ts'],
        },
      },
    ],
  },
});
