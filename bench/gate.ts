// How long a server takes to gate a very large run of the scripted agent, and how long it is deaf meanwhile.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { CLI } from './live-fixtures.ts';
import { heading, percentile, timed } from './measure.ts';

const cwd = mkdtempSync(join(tmpdir(), 'mantlet-bench-'));
const SECRET = 'the-secret-of-this-benchmark';

/** With a new server each time, so that nothing is remembered. */
async function gating(runId: string): Promise<{ whole: number; longestWait: number }> {
  const server = spawn(process.execPath, [CLI, 'serve', '--port', '0', '--json'], {
    cwd,
    env: { MANTLET_APPROVER_SECRET: SECRET },
  });
  const closed = once(server, 'close');
  try {
    const { url } = JSON.parse((await once(server.stdout, 'data'))[0]);
    const headers = { 'mantlet-approver': SECRET, 'content-type': 'application/json' };
    async function ask(path: string, init?: RequestInit): Promise<void> {
      const response = await fetch(`${url}${path}`, { headers, ...init });
      const body = await response.text();
      if (!response.ok) throw new Error(`${path} answered ${response.status}: ${body}`);
    }
    await ask('/healthz');
    let longestWait = 0;
    const gated = timed(() => ask(`/api/v1/runs/${runId}/gate`, { method: 'POST', body: '{}' }));
    while (!(await Promise.race([gated, setTimeout(20)])))
      longestWait = Math.max(longestWait, await timed(() => ask('/healthz')));
    return { whole: await gated, longestWait };
  } finally {
    server.kill();
    await closed;
  }
}

try {
  heading("The server's gate, on 50,304 trials of the scripted agent");
  const args = [CLI, 'run', '--json', '--repeat', '96'];
  const { runId } = JSON.parse(
    execFileSync(process.execPath, args, { cwd, encoding: 'utf8', stdio: 'pipe' }),
  );
  const rounds = [await gating(runId), await gating(runId), await gating(runId)];
  const seconds = (times: number[]): string => (percentile(times, 0.5) / 1000).toFixed(2);
  console.log(`The gate takes ${seconds(rounds.map(({ whole }) => whole))} s.`);
  console.log(`Another request waits at most ${seconds(rounds.map(({ longestWait }) => longestWait))} s.`);
} finally {
  rmSync(cwd, { recursive: true });
}
