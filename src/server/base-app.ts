import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { ServeSettings } from '../config/index.ts';
import { errorForLog, type Monitor } from '../monitoring/index.ts';
import { type SessionService, TooMuchWork } from '../sessions/index.ts';
import { pingStore, type Store } from '../store/index.ts';
import { HttpError } from '../util/http/index.ts';
import { oneLineMessage } from '../util/index.ts';
import { sameSiteOnly } from './access.ts';
import { wantsPage } from './console.ts';
import { monitorRequests } from './monitoring.ts';
import { WORKER_HEADERS } from './workers/protocol.ts';
import { WorkerFailed } from './workers/worker-process.ts';

export type App = Hono<{ Bindings: HttpBindings }>;

interface BaseOptions {
  settings: ServeSettings;
  store: Store;
  log: SessionService['log'];
  /** For a path that nothing answers. */
  hint: string;
  monitor?: Monitor;
}

function toRefusal(error: Error, log: SessionService['log']): HttpError {
  if (error instanceof HTTPException) {
    const status = error.status === 415 ? 415 : 400;
    return new HttpError(status, 'invalid_request', `${error.message}.`, 'Send application/json.');
  }
  // Its cause is in the log already.
  if (error instanceof WorkerFailed) return error;
  const refusal = HttpError.from(error);
  if (refusal.status === 503) log(oneLineMessage(error), 'error');
  if (refusal.status === 500) log(`A request failed: ${errorForLog(error)}`, 'error');
  return refusal;
}

/** What every server has: the check of the site, `/readyz`, and errors in the API's shape. */
export function baseApp({ settings, store, log, hint, monitor }: BaseOptions): App {
  const app: App = new Hono();
  if (monitor) app.use(monitorRequests(monitor));
  app.use(sameSiteOnly(settings));
  app.get('/readyz', async (c) => {
    await pingStore(store);
    return c.json({ status: 'ok' });
  });
  app.notFound(({ req }) => {
    throw new HttpError(404, 'not_found', `Nothing answers ${req.method} at this path.`, hint);
  });
  return app.onError((error, c) => {
    if (error instanceof TooMuchWork)
      return c.json(error.toJSON(), 503, { [WORKER_HEADERS.tooMuchWork]: '1' });
    const refusal = toRefusal(error, log);
    if (wantsPage(c)) return c.text(oneLineMessage(refusal), refusal.status);
    return c.json(refusal.toJSON(), refusal.status);
  });
}
