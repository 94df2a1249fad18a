import { once } from 'node:events';
import { createServer, type ServerOptions } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { formatHostPort, MantletError, messageOf } from '../util/index.ts';

/** Replies that are in progress get this long to finish. */
const SHUTDOWN_GRACE_MS = 2000;
/** This is longer than clients keep an idle connection, so that the client is the one to close it. */
const KEEP_ALIVE_MS = 120_000;

export type FetchHandler = { fetch: Parameters<typeof getRequestListener>[0] };

export interface Listening {
  url: string;
  close(): Promise<void>;
}

export async function listenOn(
  app: FetchHandler,
  { host, port }: { host: string; port: number },
  options: ServerOptions = {},
): Promise<Listening> {
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS, ...options }, listener);
  try {
    await once(server.listen({ port, host, backlog: 2048 }), 'listening');
  } catch (cause) {
    throw new MantletError(`Could not listen on ${host}, port ${port}: ${messageOf(cause)}.`, {
      hint: 'Choose another port with --port.',
      cause,
    });
  }

  return {
    url: `http://${formatHostPort({ host, port: (server.address() as AddressInfo).port })}`,
    async close() {
      const timer = setTimeout(() => server.closeAllConnections(), SHUTDOWN_GRACE_MS);
      await once(server.close(), 'close');
      clearTimeout(timer);
    },
  };
}
