import { performance } from 'node:perf_hooks';
import { UnavailableError } from '../../util/index.ts';

const CHECK_INTERVAL_MS = 100;

/**
 * Rejects once the process has spent `milliseconds` waiting, as it does for a locked store, and aborts the signal.
 * Time spent working does not count, since reading a long session again after a restart can take longer.
 */
export async function withStallTimeout<T>(
  milliseconds: number,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const start = performance.eventLoopUtilization();
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const stall = new Promise<never>((_resolve, reject) => {
    timer = setInterval(() => {
      if (performance.eventLoopUtilization(start).idle < milliseconds) return;
      controller.abort(
        new UnavailableError('The store does not answer. Another program may have it locked.'),
      );
      reject(controller.signal.reason);
    }, CHECK_INTERVAL_MS);
  });
  return Promise.race([work(controller.signal), stall]).finally(() => clearInterval(timer));
}
