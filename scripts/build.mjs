// tsdown's own command prints a deprecation notice on Node 20, which this package still supports.
import { writeFileSync } from 'node:fs';
import { build } from 'tsdown';
import { compileContract } from './compile-contract.mjs';

await build({
  config: false,
  entry: {
    index: 'src/guard/index.ts',
    ai: 'src/adapters/ai/index.ts',
    node: 'src/adapters/node/index.ts',
    audit: 'src/adapters/audit/index.ts',
    cli: 'src/cli/main.ts',
  },
  // Loading its hundreds of files one by one would add a tenth of a second to every run.
  deps: { onlyBundle: ['kysely', 'fflate'] },
  target: 'node20.19',
  dts: true,
  logLevel: 'error',
});
writeFileSync('dist/AgentRegistry.json', JSON.stringify(compileContract('contracts/AgentRegistry.sol')));
await import('./build-web.mjs');
