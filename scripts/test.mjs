// Runs every test. The container and Python tests mostly wait, so they run beside the others.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const VITEST = [process.execPath, 'node_modules/vitest/vitest.mjs', 'run'];
const PYTHON = [process.execPath, 'scripts/python.mjs'];
const OFFLINE = [process.execPath, 'scripts/offline.mjs'];
const AUDIT = [...OFFLINE, ...VITEST, '--config', 'test/audit/vitest.config.ts'];

async function run(program, ...args) {
  const [status] = await once(spawn(program, args, { stdio: ['ignore', 'inherit', 'inherit'] }), 'close');
  if (status !== 0) process.exitCode = 1;
}

// Both groups use the Python environment, so it is made first.
await run(...PYTHON, '--version');
// The default reporter redraws the terminal, which two groups cannot share.
const LINES = '--reporter=dot';
await Promise.all([
  run(...VITEST, LINES),
  run(...AUDIT, '--project=audit', LINES).then(() =>
    run(...OFFLINE, ...PYTHON, '-m', 'pytest', 'python', '-q'),
  ),
]);
// These need a free core, so they wait for whatever the caller runs beside the tests.
for (const pid of process.env.WAIT_FOR_PIDS?.split(' ') ?? [])
  while (existsSync(`/proc/${pid}`)) await sleep(200);
await run(...AUDIT, '--project=alone');
