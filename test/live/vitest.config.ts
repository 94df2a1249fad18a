import { defineConfig } from 'vitest/config';
import { TIMEOUTS } from '../support/timeouts.ts';

export default defineConfig({
  test: { ...TIMEOUTS, include: ['test/live/*.test.ts'], testTimeout: 3 * 60 * 60 * 1000 },
});
