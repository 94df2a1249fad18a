// Runs Python with these arguments in the project's own environment, which it first makes or updates.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const isWindows = process.platform === 'win32';
const venv = join(root, 'node_modules/.cache/python');
const python = join(venv, isWindows ? 'Scripts/python.exe' : 'bin/python');
const requirements = join(root, 'test/python-requirements.txt');
const stamp = join(venv, 'installed.txt');

// Without cached bytecode, each process that imports a framework spends seconds compiling it.
delete process.env.PYTHONDONTWRITEBYTECODE;

function setUp(program, ...args) {
  // Standard output belongs to the command that the user asked for.
  if (spawnSync(program, args, { stdio: ['ignore', 2, 2] }).status === 0) return;
  console.error('Could not set up Python. It needs 3.11 or later with venv, on PATH or in MANTLET_PYTHON.');
  process.exit(1);
}

const wanted = `${root}\n${readFileSync(requirements, 'utf8')}`;
if (!existsSync(python) || !existsSync(stamp) || readFileSync(stamp, 'utf8') !== wanted) {
  console.error('Setting up Python…');
  setUp(process.env.MANTLET_PYTHON || (isWindows ? 'python' : 'python3'), '-m', 'venv', '--clear', venv);
  const install = ['-m', 'pip', 'install', '--quiet', '--no-compile', '--disable-pip-version-check'];
  setUp(python, ...install, '--requirement', requirements);
  setUp(python, ...install, '--no-build-isolation', '--editable', join(root, 'python'));
  writeFileSync(stamp, wanted);
}

process.exit(spawnSync(python, process.argv.slice(2), { stdio: 'inherit' }).status ?? 1);
