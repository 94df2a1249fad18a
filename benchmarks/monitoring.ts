// What metrics and spans add to a check through the API. The collector is a mock that discards what it gets.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { clock, report, startMonitor } from '../src/monitoring/index.ts';
import { withServer } from './built-command.ts';
import { heading, medians, reportRatio } from './measure.ts';

/** Spans are exported in batches, so single checks would leave that work out of a median. */
const CHECKS = 300;
const cwd = mkdtempSync(join(tmpdir(), 'mantlet-bench-'));

async function post(url: string, body: object): Promise<{ id: string }> {
  const headers = { 'content-type': 'application/json' };
  const reply = await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json() as Promise<{ id: string }>;
}

const checksOn = (url: string) => async () => {
  const { id } = await post(`${url}/api/v1/sessions`, {});
  for (let number = 0; number < CHECKS; number++)
    await post(`${url}/api/v1/sessions/${id}/actions`, { tool: 'get_ticket', args: { number } });
};

async function compare(
  name: string,
  first: () => unknown,
  second: () => unknown,
  most: number,
): Promise<void> {
  const [measured, baseline] = await medians(9, first, second, 2);
  reportRatio(name, [(measured * 1000) / CHECKS, (baseline * 1000) / CHECKS], 'µs', most);
}

// Metrics cannot be turned off, so their work is timed alone, in this process.
const monitor = await startMonitor({}, () => {});
function countChecks(): void {
  for (let number = 0; number < CHECKS; number++) {
    const { end } = monitor.startRequest({
      method: 'POST',
      route: '/',
      traceparent: undefined,
      needsSpan: true,
    });
    report({ type: 'check', channel: 'api', verdict: 'allow', rule: 'allowed', startedAt: clock() });
    end(200);
  }
}

heading('Monitoring');
await withServer(cwd, async (plain) => {
  await compare('metrics / a whole check', countChecks, checksOn(plain), 0.02);
  for (const answers of [true, false]) {
    const collector = createServer((request, response) =>
      request.resume().on('end', () => answers && response.end()),
    );
    await once(collector.listen(0, '127.0.0.1'), 'listening');
    const endpoint = `http://127.0.0.1:${(collector.address() as AddressInfo).port}`;
    const name = `spans on${answers ? '' : ', collector hung'} / off`;
    const measure = (traced: string) => compare(name, checksOn(traced), checksOn(plain), 1.3);
    await withServer(cwd, measure, { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint });
    collector.close().closeAllConnections();
  }
});
rmSync(cwd, { recursive: true });
