import { defineConfig } from 'vitest/config';

export default defineConfig({ test: { include: ['test/live/*.test.ts'], testTimeout: 3 * 60 * 60 * 1000 } });
