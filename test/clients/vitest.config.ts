import { defineConfig } from 'vitest/config';
import { TIMEOUTS } from '../support/timeouts.ts';

export default defineConfig({
  test: { ...TIMEOUTS, include: ['test/clients/*.test.ts'], isolate: false, maxWorkers: 2 },
});
