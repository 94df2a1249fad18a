// tsdown's own command prints a deprecation notice on Node 20, which this package still supports.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'tsdown';
import { compileContract } from './compile-contract.mjs';
import { licences } from './licences.mjs';

const common = { config: false, target: 'node20.19', logLevel: 'error' };

await build({
  ...common,
  entry: {
    index: 'src/exports/main.ts',
    ai: 'src/exports/ai.ts',
    'claude-agent-sdk': 'src/exports/claude-agent-sdk.ts',
    langchain: 'src/exports/langchain.ts',
    'openai-agents': 'src/exports/openai-agents.ts',
    node: 'src/exports/node.ts',
    audit: 'src/exports/audit.ts',
  },
  deps: { onlyBundle: ['kysely', 'fflate'] },
  dts: true,
});

// Loading these packages file by file would be a third of a short command's time. The API's router and the
// models' providers come too, so that they share the command's zod. The library uses the installed ones.
const SLOW_TO_LOAD = /^(?:zod|tldts|htmlparser2|@hono\/zod-openapi|@ai-sdk)(?:\/|$)/;
const CONVENTIONS = '@opentelemetry/semantic-conventions';
await build({
  ...common,
  entry: { program: 'src/cli/program.ts', 'serve-worker': 'src/cli/guard/serve/worker.ts' },
  deps: { alwaysBundle: [SLOW_TO_LOAD], onlyBundle: false },
  // Its CommonJS files use names that the bundler gives to its own functions, and then fail to load.
  alias: { [CONVENTIONS]: fileURLToPath(import.meta.resolve(CONVENTIONS)) },
  plugins: [licences('cli.licences.txt')],
  dts: false,
  clean: false,
});

// An agent starts the command for every call, so its entry is one small file. As CommonJS, which spares Node its
// loader of ES modules, it starts a sixth sooner. Clients' settings that name cli.mjs keep working.
await build({
  ...common,
  entry: { cli: 'src/cli/main.ts' },
  format: ['cjs', 'esm'],
  plugins: [
    {
      name: 'program',
      resolveId: (id) => (id === './program.ts' ? { id: './program.mjs', external: true } : null),
    },
  ],
  dts: false,
  clean: false,
});

// OpenCode runs this file in its own process, so it is one file that loads nothing of the guard.
await build({
  ...common,
  entry: { 'opencode-plugin': 'src/integrations/hooks/opencode-plugin/plugin.ts' },
  dts: false,
  clean: false,
});

// The command exports nothing, which is not worth a second pass of the compiler.
writeFileSync('dist/cli.d.mts', 'export { };\n');
writeFileSync('dist/AgentRegistry.json', JSON.stringify(compileContract('contracts/AgentRegistry.sol')));
await import('./build-web.mjs');
