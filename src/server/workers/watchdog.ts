import { Worker } from 'node:worker_threads';

/** Far longer than the largest request keeps a worker's thread busy. */
const MAX_BLOCKED_SECONDS = 300;

// It counts its own ticks and reads no clock, so a machine that slept has not hung.
const PROGRAM = `
  const { parentPort, workerData: { tickMs, maxTicks, message } } = require('node:worker_threads');
  let ticks = 0;
  parentPort.on('message', () => (ticks = 0));
  setInterval(() => {
    if (++ticks <= maxTicks) return;
    try {
      require('node:fs').writeSync(2, message);
    } finally {
      process.kill(process.pid, 'SIGKILL');
    }
  }, tickMs);`;

/** Kills this process if its thread hangs. Another thread does that, because the server may have been killed. */
export function startWatchdog(tickMs = 1000): void {
  const message = `mantlet: A worker did not respond for ${MAX_BLOCKED_SECONDS} seconds, so it is ended.\n`;
  const workerData = { tickMs, maxTicks: MAX_BLOCKED_SECONDS, message };
  const thread = new Worker(PROGRAM, { eval: true, execArgv: [], env: {}, workerData });
  thread.unref();
  setInterval(() => thread.postMessage(null), tickMs).unref();
}
