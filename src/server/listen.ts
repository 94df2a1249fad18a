import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { MantletError, messageOf } from '../core/errors.ts';
import { isLoopback } from './access.ts';
import { createApp, type ServerOptions } from './app.ts';

/** Replies that are under way get this long to finish. */
const GRACE = 2000;
/** Longer than clients keep an idle connection, so that it is they who close it. */
const KEEP_ALIVE = 120_000;

export async function listen(options: ServerOptions): Promise<{ url: string; close(): Promise<void> }> {
  const { settings, token, approverSecret } = options;
  const { host, port } = settings;
  if (token === undefined && !isLoopback(host)) {
    throw new MantletError(`Listening on ${host} needs a token.`, {
      hint: 'Set MANTLET_TOKEN, for one to the output of: openssl rand -hex 32',
    });
  }
  if (token === approverSecret) {
    throw new MantletError("MANTLET_TOKEN is the same as the approver's secret.", {
      hint: 'Agents are given the token, so the two must differ.',
    });
  }

  const listener = getRequestListener(createApp(options).fetch, { overrideGlobalObjects: false });
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE }, listener);
  try {
    await once(server.listen({ port, host, backlog: 2048 }), 'listening');
  } catch (cause) {
    throw new MantletError(`Could not listen on ${host}, port ${port}: ${messageOf(cause)}.`, {
      hint: 'Choose another with --port or --host.',
      cause,
    });
  }

  const name = host.includes(':') ? `[${host}]` : host;
  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}`,
    async close() {
      const timer = setTimeout(() => server.closeAllConnections(), GRACE);
      await once(server.close(), 'close');
      clearTimeout(timer);
    },
  };
}
