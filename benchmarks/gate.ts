// How long a server takes to gate a very large run of the scripted agent.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { clientOf } from './api-client.ts';
import { storeRun, withServer } from './built-command.ts';
import { heading, percentile, timed } from './measure.ts';

const cwd = mkdtempSync(join(tmpdir(), 'mantlet-bench-'));

try {
  heading("The server's gate, on 50,304 trials of the scripted agent");
  const route = `POST /api/v1/runs/${storeRun(cwd, '--repeat 96')}/gate`;
  const round = () => withServer(cwd, (url) => timed(() => clientOf(url).discard(route, {})));
  const times = [await round(), await round(), await round()];
  console.log(`The gate takes ${(percentile(times, 0.5) / 1000).toFixed(2)} s, with its worker's start.`);
} finally {
  rmSync(cwd, { recursive: true });
}
