import type { HttpBindings } from '@hono/node-server';
import type { Context, Handler, MiddlewareHandler } from 'hono';
import { matchedRoutes } from 'hono/route';
import { type Monitor, withTrace } from '../monitoring/index.ts';
import type { SessionService } from '../sessions/index.ts';
import { withTimeout } from '../util/index.ts';

const METHODS = new Set(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']);
const GUARDED_PATH = /^\/v1\/(?:chat\/completions|messages|responses|responses\/compact)(?=\/?$)/;
/** As in nginx, for a client that left before it had any reply. */
const CLIENT_LEFT = 499;
const STORE_TIMEOUT_MS = 2000;

/** A path can hold a session's id, or anything else that a caller chose, so only patterns are reported. */
function routeOf(c: Context): string {
  if (c.req.path.startsWith('/v1/')) return GUARDED_PATH.exec(c.req.path)?.[0] ?? '/v1/*';
  return matchedRoutes(c).find(({ method }) => method !== 'ALL')?.path ?? 'unmatched';
}

/** Times each request until its reply has ended, and runs it in the caller's trace. It must be the first middleware. */
export function monitorRequests(monitor: Monitor): MiddlewareHandler<{ Bindings: HttpBindings }> {
  return (c, next) => {
    const { incoming, outgoing } = c.env;
    const route = routeOf(c);
    const { trace, end } = monitor.startRequest({
      method: METHODS.has(c.req.method) ? c.req.method : '_OTHER',
      route,
      traceparent: incoming.headers.traceparent as string | undefined,
      // Probes, scrapes and the console's files would fill a trace store.
      needsSpan: route.startsWith('/api/') || route.startsWith('/v1/'),
    });
    outgoing.once('close', () => end(outgoing.headersSent ? outgoing.statusCode : CLIENT_LEFT));
    return withTrace(trace, next);
  };
}

/** Answers even when the store does not, which is when the metrics matter most. */
export function metricsRoute(monitor: Monitor, { approvals, policy }: SessionService): Handler {
  return async (c) => {
    const waiting = await withTimeout(STORE_TIMEOUT_MS, () => approvals.waiting()).catch(() => undefined);
    const { guard, error, reloads } = policy;
    const state = { digest: guard.policyDigest, mode: guard.mode, isCurrent: error === undefined, reloads };
    return c.body(await monitor.metrics({ policy: state, waiting }), 200, {
      'content-type': 'text/plain; version=0.0.4; charset=utf-8',
      'cache-control': 'no-store',
    });
  };
}
