import { defineConfig } from 'tsdown';

export default defineConfig({
  entry: {
    index: 'src/guard/index.ts',
    ai: 'src/adapters/ai/index.ts',
    node: 'src/adapters/node/index.ts',
    cli: 'src/cli/main.ts',
  },
  target: 'node20.19',
  dts: true,
});
