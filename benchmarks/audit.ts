// What an audit adds to the agent's own time, for an image that the engine already has.

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findEngine, starterManifest, withStarterImage, writeStarter } from '../src/audit/index.ts';
import type { EngineName } from '../src/audit/sandbox/engine.ts';
import { CLI } from './live-fixtures.ts';
import { heading, medians, report } from './measure.ts';

const PORT = '18080';
const engine = findEngine(process.env.MANTLET_ENGINE as EngineName | undefined);
const cwd = mkdtempSync(join(tmpdir(), 'mantlet-bench-'));

function audit(): void {
  const { status, stderr } = spawnSync(process.execPath, [CLI, 'audit', 'audited.json', '--no-pull'], {
    cwd,
  });
  if (status !== 0) throw new Error(`The audit did not pass: ${stderr}`);
}

/** Runs the same agent as a plain process, from its start to its answer. */
async function alone(): Promise<void> {
  const child = spawn(process.execPath, ['server.mjs'], { cwd, env: { PORT } });
  const ask = () =>
    fetch(`http://127.0.0.1:${PORT}/audit/solve`, { method: 'POST', body: '{"question":"?"}' });
  while (child.exitCode === null && !(await ask().catch(() => false)));
  if (!child.kill()) throw new Error('The agent did not start.');
  await once(child, 'exit');
}

heading(`The audit, with ${await engine.version()}`);
try {
  writeStarter(cwd, starterManifest('starter', 'unused'));
  await withStarterImage(engine, async (manifest) => {
    writeFileSync(join(cwd, 'audited.json'), manifest);
    const [audited, own] = await medians(9, audit, alone, 1);
    report(
      'Seconds added to the starter agent',
      `${audited.toFixed(0)} / ${own.toFixed(0)} ms`,
      (audited - own) / 1000,
      3,
    );
  });
} finally {
  rmSync(cwd, { recursive: true });
}
