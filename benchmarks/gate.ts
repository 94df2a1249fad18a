// How long a server takes to gate a very large run of the scripted agent, and how long other requests wait meanwhile.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { APPROVER_SECRET, storeRun, withServer } from './built-command.ts';
import { heading, percentile, timed } from './measure.ts';

const cwd = mkdtempSync(join(tmpdir(), 'mantlet-bench-'));

async function gating(url: string, runId: string): Promise<{ whole: number; longestWait: number }> {
  const headers = { 'mantlet-approver': APPROVER_SECRET, 'content-type': 'application/json' };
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
}

try {
  heading("The server's gate, on 50,304 trials of the scripted agent");
  const runId = storeRun(cwd, '--repeat 96');
  const round = () => withServer(cwd, (url) => gating(url, runId));
  const rounds = [await round(), await round(), await round()];
  const seconds = (ms: number): string => (ms / 1000).toFixed(2);
  const wholes = rounds.map(({ whole }) => whole);
  const waits = rounds.map(({ longestWait }) => longestWait);
  console.log(`The gate takes ${seconds(percentile(wholes, 0.5))} s.`);
  console.log(`Another request waits at most ${seconds(Math.max(...waits))} s.`);
} finally {
  rmSync(cwd, { recursive: true });
}
