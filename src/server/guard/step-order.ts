import type { HttpBindings } from '@hono/node-server';
import type { MiddlewareHandler } from 'hono';
import { readRequestChunks } from '../../util/http/index.ts';
import { createKeyedQueue } from '../../util/index.ts';
import { sessionRequestOf } from '../workers/classify.ts';

/** Runs a session's requests in the order in which they arrived whole, so that no check overtakes a large result. */
export function keepStepOrder(maxBody: number): MiddlewareHandler {
  const enqueue = createKeyedQueue();
  return async (c, next) => {
    const id = sessionRequestOf(c)?.id;
    if (id === undefined) return next();
    // Whatever reads the body next gets the same error.
    await readRequestChunks((c.env as HttpBindings).incoming, maxBody).catch(() => {});
    await enqueue(id, next);
  };
}
