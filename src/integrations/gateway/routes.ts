import type { IncomingMessage } from 'node:http';
import { HttpError } from '../../util/http/index.ts';
import type { GatewayEndpoint } from './endpoints/endpoint.ts';

/**
 * Routes whose replies hold no tool call. Any other route, such as a batch or a stored response, could deliver one.
 * On `/alpha/search`, Codex carries out a call that has been checked, and the result is in its next request.
 */
const ROUTES_WITHOUT_CALLS =
  /^\/(?:embeddings|moderations|messages\/count_tokens|responses\/input_tokens|alpha\/search|(?:audio|images)\/[a-z]+|files)$/;
/** POST is left out, because some providers generate a reply on a POST to a model. */
const MODEL_ROUTES = /^(?:GET|HEAD|DELETE) \/models(?:\/[\w.:@/-]+)?$/;

/** `path` is what follows `/v1`. Without an `endpoint`, the request passes unchecked. Throws if it may not pass. */
export function routeOf(
  { method, url = '', headers }: IncomingMessage,
  endpoints: ReadonlyMap<string, GatewayEndpoint>,
): { endpoint: GatewayEndpoint | undefined; path: string } {
  // On this status Codex turns to HTTP at once. On any other it first tries again several times.
  if (headers.upgrade?.toLowerCase() === 'websocket')
    throw new HttpError(426, 'no_websocket', 'The gateway does not serve WebSockets.', 'Use HTTP.');
  const { pathname, search } = new URL(url, 'http://gateway');
  const route = pathname.slice('/v1'.length).replace(/\/$/, '');
  const endpoint = method === 'POST' ? endpoints.get(route) : undefined;
  if (!endpoint && !ROUTES_WITHOUT_CALLS.test(route) && !MODEL_ROUTES.test(`${method} ${route}`)) {
    const message = `The gateway does not serve ${method} on this path.`;
    const hint = `It guards POST on /v1${[...endpoints.keys()].join(', /v1')}.`;
    throw new HttpError(404, 'unguarded_route', message, hint);
  }
  return { endpoint, path: route + search };
}
