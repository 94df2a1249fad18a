import type { PostToWorker } from '../guard/failed-steps.ts';
import type { WorkerPool } from './worker-pool.ts';
import { WorkerFailed } from './worker-process.ts';

/** Lets the main process post a step of its own to a large session. */
export function postToWorker(workers: WorkerPool, token: string | undefined): PostToWorker {
  const headers = {
    host: 'localhost',
    'content-type': 'application/json',
    ...(token !== undefined && { 'mantlet-token': token }),
  };
  return async (id, step, json) => {
    const body = [Buffer.from(JSON.stringify(json))];
    const request = { method: 'POST', path: `/api/v1/sessions/${id}/${step}`, headers, body };
    const { statusCode } = (await workers.sendToGuard(request, { kind: 'content', session: id })).resume();
    if (statusCode !== 200 && statusCode !== 404) throw new WorkerFailed();
  };
}
