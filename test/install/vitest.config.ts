import { defineConfig } from 'vitest/config';
import { TIMEOUTS } from '../support/timeouts.ts';

export default defineConfig({
  test: { ...TIMEOUTS, include: ['test/install/*.test.ts'], testTimeout: 1_000_000 },
});
