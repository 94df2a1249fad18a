import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/clients/others/*.test.ts'],
    globalSetup: 'test/clients/others/support/not-run.ts',
    testTimeout: 300_000,
    isolate: false,
    maxWorkers: 2,
  },
});
