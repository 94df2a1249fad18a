import { defineConfig } from 'vitest/config';
import { TIMEOUTS } from '../support/timeouts.ts';

export default defineConfig({
  test: { ...TIMEOUTS, include: ['test/models/*.test.ts'], testTimeout: 600_000 },
});
