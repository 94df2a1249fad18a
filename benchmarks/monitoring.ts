// The CPU time that metrics and spans add to a check through the API. The collector is a mock that discards what it gets.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { clock, report, startMonitor } from '../src/monitoring/index.ts';
import { withServer } from './built-command.ts';
import { heading, reportRatio, timed } from './measure.ts';

const CHECKS = 200;
const ROUNDS = 10;
const cwd = mkdtempSync(join(tmpdir(), 'mantlet-bench-'));

async function post(url: string, body: object): Promise<{ id: string }> {
  const headers = { 'content-type': 'application/json' };
  const reply = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json() as Promise<{ id: string }>;
}

async function runChecks(url: string): Promise<void> {
  const { id } = await post(`${url}/api/v1/sessions`, {});
  for (let number = 0; number < CHECKS; number++)
    await post(`${url}/api/v1/sessions/${id}/actions`, { tool: 'get_ticket', args: { number } });
}

async function cpuSeconds(url: string): Promise<number> {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  return Number(/^mantlet_process_cpu_seconds_total (.*)/m.exec(metrics)?.[1]);
}

/** Microseconds of each server's CPU for a check, once warm. Unlike a check's latency, that includes the export. */
async function costs(...urls: [string, string]): Promise<[number, number]> {
  async function cpuAfterRounds(): Promise<[number, number]> {
    for (let round = 0; round < ROUNDS; round++) for (const url of urls) await runChecks(url);
    return [await cpuSeconds(urls[0]), await cpuSeconds(urls[1])];
  }
  const [before, after] = [await cpuAfterRounds(), await cpuAfterRounds()];
  const cost = (side: 0 | 1): number => ((after[side] - before[side]) * 1e6) / (ROUNDS * CHECKS);
  return [cost(0), cost(1)];
}

heading('Monitoring');
let wholeCheck = 0;
for (const answers of [true, false]) {
  const collector = createServer((request, response) =>
    request.resume().on('end', () => answers && response.end()),
  );
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(collector.address() as AddressInfo).port}`,
  };
  const measured = await withServer(cwd, (off) => withServer(cwd, (on) => costs(on, off), env));
  reportRatio(`spans on${answers ? '' : ', collector hung'} / off`, measured, 'µs', 1.3);
  wholeCheck = measured[1];
  collector.close().closeAllConnections();
}
rmSync(cwd, { recursive: true });

// Metrics cannot be turned off, so their work is timed alone, in this process.
const COUNTED = 100_000;
const monitor = await startMonitor({}, () => {});
const milliseconds = await timed(() => {
  for (let number = 0; number < COUNTED; number++) {
    const { end } = monitor.startRequest({
      method: 'POST',
      route: '/',
      traceparent: undefined,
      needsSpan: true,
    });
    report({ type: 'check', channel: 'api', verdict: 'allow', rule: 'allowed', startedAt: clock() });
    end(200);
  }
});
reportRatio('metrics / a whole check', [(milliseconds * 1000) / COUNTED, wholeCheck], 'µs', 0.02);
