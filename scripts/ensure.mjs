// Installs and builds whatever is missing or stale, so that each npm script works in a fresh clone.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(program, ...args) {
  // Standard output belongs to the command that the user asked for.
  const options = {
    cwd: root,
    stdio: ['ignore', 2, 2],
    shell: program === 'npm' && process.platform === 'win32',
  };
  const { status } = spawnSync(program, args, options);
  if (status !== 0) process.exit(status ?? 1);
}

// npm also runs `prepare` at the end of an install, which must not start another.
const isInstalled =
  process.env.npm_lifecycle_event === 'prepare'
    ? modified('node_modules/tsdown') > 0
    : modified('node_modules/.package-lock.json') >= modified('package-lock.json');
if (!isInstalled) {
  console.error('Installing dependencies…');
  run('npm', 'ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error');
}

const sources = ['src', 'web', 'scripts', 'contracts'].flatMap((folder) =>
  readdirSync(join(root, folder), { recursive: true }).map((path) => join(folder, path)),
);
const newestInput = Math.max(...[...sources, 'package.json'].map(modified));
if (process.argv[2] === '--build' || modified('dist/report.js') < newestInput) {
  console.error('Building…');
  run(process.execPath, 'scripts/build.mjs');
}
