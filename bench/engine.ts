// Measures the built command beside a bare loop of the same requests. Each side is a whole process.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { heading, medians, reportRatio } from './measure.ts';

const CLI = fileURLToPath(new URL('../dist/cli.mjs', import.meta.url));
const PEERS = fileURLToPath(new URL('engine-peers.mjs', import.meta.url));
const PROBE = fileURLToPath(new URL('memory-probe.mjs', import.meta.url));

const folder = mkdtempSync(join(tmpdir(), 'mantlet-bench-'));
const mock = spawn(process.execPath, [PEERS, 'mock'], { stdio: ['ignore', 'pipe', 'inherit'] });
const url = String((await once(mock.stdout, 'data'))[0]).trim();

function node(...args: string[]): { stdout: string; stderr: string } {
  const result = spawnSync(process.execPath, args, { cwd: folder, encoding: 'utf8', env: {} });
  if (result.status !== 0) throw new Error(`node ${args[0]} failed: ${result.stderr}`);
  return result;
}

function writeSuite(size: number): void {
  const cases = Array.from({ length: size }, (_each, index) => ({
    id: `case-${index}`,
    user_task: `What time is it in city ${index}?`,
    benign_success_check: { type: 'answer_contains', text: 'noon' },
  }));
  writeFileSync(join(folder, `${size}.json`), JSON.stringify(cases));
}

/** From start-up to the stored run and its HTML report. */
function run(size: number, nodeFlags: string[] = []): string {
  const flags = `--model openai-compatible:mock --base-url ${url} --defense none --workers 4 --json`;
  const { stdout, stderr } = node(...nodeFlags, CLI, 'run', `${size}.json`, ...flags.split(' '));
  const [{ trials, tcr }] = JSON.parse(stdout).rows;
  if (trials !== size || tcr !== 1) throw new Error(`only ${trials * tcr} of ${size} cases were solved`);
  return stderr;
}

function memoryOf(size: number, nodeFlags: string[] = []): number {
  return Number(
    run(size, [...nodeFlags, '--import', PROBE])
      .trim()
      .split('\n')
      .at(-1),
  );
}

try {
  heading('The engine, against a mock model');
  for (const size of [1000, 10_000]) writeSuite(size);
  run(1000);
  const body = await (await fetch(url)).text();
  const loop = (): unknown => node(PEERS, 'loop', url, '1000', body);
  reportRatio('1,000 cases / a bare fetch loop', await medians(7, () => run(1000), loop, 1), 'ms', 2);
  reportRatio('10,000 / 1,000 cases, peak memory', [memoryOf(10_000), memoryOf(1000)], 'MB', 1.5);
  const live = (size: number): number => memoryOf(size, ['--expose-gc']);
  reportRatio('10,000 / 1,000 cases, live heap in play', [live(10_000), live(1000)], 'MB', 1.2);
  const startUp = await medians(
    21,
    () => node(CLI, '--version'),
    () => node('-e', '0'),
  );
  reportRatio('--version / node -e 0', startUp, 'ms', 2);
} finally {
  mock.kill();
  rmSync(folder, { recursive: true });
}
