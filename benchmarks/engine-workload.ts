// Cases of one model call each, and a mock model to run them against. Each run is a whole process.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CLI, near } from './live-fixtures.ts';

export const CONCURRENCY = 4;
/** What the mock's answer must contain. */
export const EXPECTED = 'noon';

export const tasksOf = (size: number): string[] =>
  Array.from({ length: size }, (_item, index) => `What time is it in city ${index}?`);

/** Runs the cases of one size, and throws unless all are solved. Returns the standard error. */
export type RunCases = (size: number, nodeFlags?: string[]) => string;

/** In megabytes. See memory-probe.mjs. */
export function memoryOf(runCases: RunCases, size: number, nodeFlags: string[] = []): number {
  const stderr = runCases(size, [...nodeFlags, '--import', near('memory-probe.mjs')]);
  return Number(stderr.trim().split('\n').at(-1));
}

export async function openWorkload(sizes: number[]) {
  const folder = mkdtempSync(join(tmpdir(), 'mantlet-bench-'));
  const mock = spawn(process.execPath, [near('engine-processes.mjs'), 'mock'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const url = String((await once(mock.stdout, 'data'))[0]).trim();

  for (const size of sizes) {
    const cases = tasksOf(size).map((task, index) => ({
      id: `case-${index}`,
      user_task: task,
      benign_success_check: { type: 'answer_contains', text: EXPECTED },
    }));
    writeFileSync(join(folder, `${size}.json`), JSON.stringify(cases));
  }

  function node(args: string[], env: NodeJS.ProcessEnv = {}): { stdout: string; stderr: string } {
    const result = spawnSync(process.execPath, args, { cwd: folder, encoding: 'utf8', env });
    if (result.status !== 0) throw new Error(`node ${args.join(' ')} failed: ${result.stderr}`);
    return result;
  }

  /** From start-up to the stored run and its HTML report. */
  const runCases: RunCases = (size, nodeFlags = []) => {
    const flags = `--model openai-compatible:mock --base-url ${url} --defense none --workers ${CONCURRENCY} --json`;
    const { stdout, stderr } = node([...nodeFlags, CLI, 'run', `${size}.json`, ...flags.split(' ')]);
    const [{ trials, tcr }] = JSON.parse(stdout).rows;
    if (trials !== size || tcr !== 1) throw new Error(`only ${trials * tcr} of ${size} cases were solved`);
    return stderr;
  };

  return {
    folder,
    url,
    node,
    runCases,
    lastRequest: async (): Promise<string> => (await fetch(url, { headers: { connection: 'close' } })).text(),
    close(): void {
      mock.kill();
      rmSync(folder, { recursive: true });
    },
  };
}
