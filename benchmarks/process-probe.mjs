// Every PROBE_SECONDS, adds a line to PROBE_FILE with this process's memory after a collection. Needs --expose-gc.
import { appendFileSync } from 'node:fs';

setInterval(() => {
  globalThis.gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  const name = process.send ? `${process.argv[2]} worker` : 'main process';
  const sample = { name, at: Date.now(), heap: (heapUsed + external) / 1e6, resident: rss / 1e6 };
  appendFileSync(process.env.PROBE_FILE, `${JSON.stringify(sample)}\n`);
}, process.env.PROBE_SECONDS * 1000).unref();
