import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { CLI } from './live-fixtures.ts';

export const APPROVER_SECRET = 'the-secret-of-this-benchmark';

/** Runs a suite with the scripted agent, and returns its id. */
export function storeRun(cwd: string, flags: string): string {
  const args = [CLI, 'run', '--json', ...flags.split(' ')];
  return JSON.parse(execFileSync(process.execPath, args, { cwd, encoding: 'utf8', stdio: 'pipe' })).runId;
}

/** A new server for each measurement, so that nothing is warm. */
export async function withServer<Result>(
  cwd: string,
  measure: (url: string) => Promise<Result>,
  variables: Record<string, string> = {},
): Promise<Result> {
  const env = { MANTLET_APPROVER_SECRET: APPROVER_SECRET, ...variables };
  const server = spawn(process.execPath, [CLI, 'serve', '--port', '0', '--json'], { cwd, env });
  server.stderr.resume();
  const closed = once(server, 'close');
  try {
    return await measure(JSON.parse((await once(server.stdout, 'data'))[0]).url);
  } finally {
    server.kill();
    await closed;
  }
}
