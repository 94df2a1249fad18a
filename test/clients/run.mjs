// Installs the clients of a folder, and runs its tests in a network that has only loopback, since some clients phone home.
// Usage: node test/clients/run.mjs FOLDER [arguments for vitest]
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const [folder, ...vitestArgs] = process.argv.slice(2);

function run(program, ...args) {
  const { status, error } = spawnSync(program, args, { stdio: 'inherit' });
  if (error) console.error(`Could not run ${program}. These tests need Linux, with unshare and ip.`);
  if (status !== 0) process.exit(status ?? 1);
}

const lock = readFileSync(join(folder, 'package-lock.json'), 'utf8');
const installedLock = join(folder, 'node_modules', '.installed-lock.json');
if (!existsSync(installedLock) || readFileSync(installedLock, 'utf8') !== lock) {
  run('npm', 'ci', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund');
  writeFileSync(installedLock, lock);
}

// The shell stays as the first process, which collects orphans. When it ends, so does all that a client left running.
const inside = ['sh', '-c', 'ip link set lo up && "$@"; exit $?', 'sh'];
const namespaces = ['--net', '--pid', '--mount-proc', '--kill-child'];
if (process.getuid?.() !== 0) namespaces.push('--map-root-user');
const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--config', join(folder, 'vitest.config.ts')];
run('unshare', ...namespaces, ...inside, process.execPath, ...vitest, ...vitestArgs);
