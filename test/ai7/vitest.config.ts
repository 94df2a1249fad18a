import { createRequire } from 'node:module';
import { defineConfig } from 'vitest/config';
import { TIMEOUTS } from '../support/timeouts.ts';

const resolve = createRequire(import.meta.url).resolve;

/** The adapter's own tests, with AI SDK 7 in the place of 6. */
export default defineConfig({
  resolve: {
    alias: ['ai', 'ai/test'].map((name) => ({ find: new RegExp(`^${name}$`), replacement: resolve(name) })),
  },
  test: { ...TIMEOUTS, include: ['src/integrations/ai-sdk/*.test.ts', 'test/ai7/*.test.ts'] },
});
