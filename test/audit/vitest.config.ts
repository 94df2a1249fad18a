import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/audit/*.test.ts'],
    globalSetup: 'test/audit/support/global-setup.ts',
    testTimeout: 120_000,
    hookTimeout: 60_000,
  },
});
