import { importOptional } from '../../../util/index.ts';
import type { Queue } from '../../queue.ts';
import { QueueClient } from './client.ts';
import type { QueueConnection } from './connection.ts';

export function createQueue(connection: QueueConnection): Queue {
  const client = new QueueClient(connection);
  return {
    workers: (type) => client.workers(type),
    ask: (type, job, signal) => client.run(type, job, signal),
    async work(options) {
      const { runWorker } = await importOptional('pg graphile-worker', () => import('./worker.ts'));
      return runWorker(connection, options);
    },
  };
}
