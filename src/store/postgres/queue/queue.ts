import type { Queue } from '../../queue.ts';
import { QueueClient } from './client.ts';
import type { QueueConnection } from './connection.ts';

export const createQueue = (connection: QueueConnection): Queue => new QueueClient(connection);
