// Builds the HTML report's page and the console: one script and one style sheet each.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';

const dist = new URL('../dist/', import.meta.url);
const web = new URL('../web/', import.meta.url);

async function buildPage(name) {
  const [{ output }] = await build({
    configFile: false,
    envDir: false,
    publicDir: false,
    logLevel: 'error',
    root: fileURLToPath(web),
    // Set in two places, since both follow the caller's NODE_ENV otherwise, and a test runner sets that.
    define: { 'process.env.NODE_ENV': '"production"' },
    oxc: { jsx: { development: false } },
    build: {
      write: false,
      lib: { entry: `${name}/main.tsx`, formats: ['iife'], name: `${name}Page`, cssFileName: name },
      // React's licence asks that its notice goes with every copy.
      rolldownOptions: { output: { comments: { legal: true } } },
    },
  });
  // Either sequence would change where an HTML parser ends an inline script. `\x3C` is `<` in a string or a pattern.
  const script = output.find(({ type }) => type === 'chunk').code.replace(/<(?=\/?script|!--)/gi, '\\x3C');
  writeFileSync(
    new URL(`${name}.css`, dist),
    output.find(({ fileName }) => fileName === `${name}.css`).source,
  );
  writeFileSync(new URL(`${name}.js`, dist), script);
}

mkdirSync(dist, { recursive: true });
copyFileSync(new URL('console/icon.svg', web), new URL('console.svg', dist));
await buildPage('console');
// Last, since its time tells whether a build is whole and fresh.
await buildPage('report');
