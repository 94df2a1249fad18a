import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { startMantlet } from './mantlet.ts';

/** Starts `mantlet worker` for one test, and waits until it takes work. */
export async function startWorker(flags, options) {
  const worker = startMantlet(['worker', '--json', ...flags], options);
  onTestFinished(async () => void (worker.child.kill('SIGKILL') && (await worker.ended)));
  const failed = worker.ended.then(({ stderr }) => Promise.reject(new Error(stderr)));
  await Promise.race([once(worker.child.stdout, 'data'), failed]);
  return worker;
}
