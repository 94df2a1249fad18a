// Builds the page of the HTML report: one script and one style sheet, which the report holds inline.
import { mkdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';

const dist = new URL('../dist/', import.meta.url);

const [{ output }] = await build({
  configFile: false,
  envDir: false,
  publicDir: false,
  logLevel: 'error',
  root: fileURLToPath(new URL('../web', import.meta.url)),
  // Said twice, since both follow the caller's NODE_ENV otherwise, and a test runner sets that.
  define: { 'process.env.NODE_ENV': '"production"' },
  oxc: { jsx: { development: false } },
  build: {
    write: false,
    lib: { entry: 'report/main.tsx', formats: ['iife'], name: 'report', cssFileName: 'report' },
    // React's licence asks that its notice goes with every copy.
    rolldownOptions: { output: { comments: { legal: true } } },
  },
});

// Either sequence would change where an HTML parser ends the script. `\x3C` is `<` in a string or a pattern.
const script = output.find(({ type }) => type === 'chunk').code.replace(/<(?=\/?script|!--)/gi, '\\x3C');
const styles = output.find(({ fileName }) => fileName === 'report.css').source;

mkdirSync(dist, { recursive: true });
writeFileSync(new URL('report.js', dist), script);
writeFileSync(new URL('report.css', dist), styles);
