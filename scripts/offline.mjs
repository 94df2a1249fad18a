// Runs a command in a network of its own, with only loopback, where this user may make one.
import { spawnSync } from 'node:child_process';

const isolated = ['unshare', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
const run = ([program, ...args], stdio) =>
  spawnSync(program, args, { stdio, shell: process.platform === 'win32' }).status;

// Docker's daemon pulls from its own network, and would not find a registry in ours.
const canIsolate =
  process.env.MANTLET_ENGINE !== 'docker' &&
  run(['podman', '--version'], 'ignore') === 0 &&
  run([...isolated, 'true'], 'ignore') === 0;
if (!canIsolate) console.error("Using this machine's own loopback, and no network namespace.");
process.exitCode = run([...(canIsolate ? isolated : []), ...process.argv.slice(2)], 'inherit') ?? 1;
