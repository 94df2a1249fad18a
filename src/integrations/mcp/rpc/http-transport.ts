import { setTimeout } from 'node:timers/promises';
import { type JSONRPCMessage, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { isRecord, stringifyWire } from '../../../util/index.ts';
import type { Node } from '../../message-formats/index.ts';
import type { ServerEntry } from '../../mcp-clients/servers-file.ts';
import { argumentHeaders } from '../stateless/argument-headers.ts';
import { isStateless } from '../stateless/envelope.ts';
import { takeReply } from './http-response.ts';
import type { Link } from './link.ts';
import type { Id, Peer } from './connection.ts';

const PATIENCE = 700;

function statusOf(error: unknown): number | undefined {
  const status = isRecord(error) && isRecord(error.data) ? error.data.status : undefined;
  return typeof status === 'number' ? status : undefined;
}

/** Never the error's own text, which can hold the server's body and so would reach the model uninspected. */
function problemOf(error: unknown): string {
  const status = statusOf(error);
  if (status === 401 || status === 403)
    return `refused the request (HTTP ${status}). Give it a token under "headers", since the proxy does not sign in`;
  if (status !== undefined) return `answered with HTTP ${status}`;
  const code = isRecord(error) && isRecord(error.cause) ? error.cause.code : undefined;
  return typeof code === 'string'
    ? `could not be reached (${code})`
    : 'sent a reply that is not JSON-RPC, or is larger than --max-body';
}

/** The transport writes a message with `JSON.stringify`, which then gives its exact text as one JSON string. */
function withExactText(message: Node): JSONRPCMessage {
  const toJSON = { value: () => stringifyWire(message) };
  return Object.defineProperty({ ...message }, 'toJSON', toJSON) as JSONRPCMessage;
}

/** A Streamable HTTP server. If it forgets the session, as after a restart, a new one is begun. */
export function httpLink(
  { url, headers }: Extract<ServerEntry, { kind: 'http' }>,
  peer: Peer,
  { megabytes, greetAgain }: { megabytes: number; greetAgain(): Promise<void> },
): Link {
  const schemas = new Map<unknown, unknown>();
  /** A stateless server takes the end of a request's stream for its cancellation. */
  const streams = new Map<unknown, AbortController>();

  function connect(): StreamableHTTPClientTransport {
    function note(message: Node): void {
      const result = isRecord(message.result) ? message.result : {};
      if (!opened.protocolVersion && typeof result.protocolVersion === 'string' && result.capabilities)
        opened.setProtocolVersion(result.protocolVersion);
      for (const tool of Array.isArray(result.tools) ? result.tools : [])
        schemas.set(tool?.name, tool?.inputSchema);
      if (!('method' in message)) streams.delete(message.id);
    }
    const opened: StreamableHTTPClientTransport = new StreamableHTTPClientTransport(new URL(url), {
      requestInit: { headers },
      async fetch(address, init) {
        const body = typeof init?.body === 'string' ? (JSON.parse(init.body) as string) : undefined;
        const response = await fetch(address, { ...init, body });
        return takeReply(response, { peer, note, megabytes, hasSession: opened.sessionId !== undefined });
      },
    });
    void opened.start();
    return opened;
  }

  let transport = connect();
  let renewal: Promise<void> | undefined;
  /** Requests wait for the handshake's last step, which a server may insist on. */
  let greeted: Promise<void> | undefined;

  function abandon({ id }: Node, problem: string): void {
    streams.delete(id);
    peer.abandon(id as Id, problem);
  }

  async function post(message: Node): Promise<void> {
    const isRequest = message.id !== undefined && message.method !== undefined;
    const onRequestStreamEnd = (): void =>
      abandon(message, 'closed the stream before it answered, or sent a message larger than --max-body');
    const params = isRecord(message.params) ? message.params : {};
    const stream = isRequest && isStateless(params) ? new AbortController() : undefined;
    if (stream) streams.set(message.id, stream);
    stream?.signal.addEventListener('abort', () => streams.delete(message.id));
    const added =
      stream && message.method === 'tools/call'
        ? argumentHeaders(schemas.get(params.name), params.arguments)
        : [];
    const options = { onRequestStreamEnd, requestSignal: stream?.signal, headers: Object.fromEntries(added) };
    await transport.send(withExactText(message), isRequest ? options : {});
  }

  async function postOrRenew(message: Node): Promise<void> {
    const isGreeting = message.method === 'initialize' || message.method === 'notifications/initialized';
    if (!isGreeting) {
      await renewal?.catch(() => undefined);
      await greeted;
    }
    const used = transport;
    try {
      await post(message);
    } catch (error) {
      if (isGreeting || statusOf(error) !== 404 || !used.sessionId) throw error;
      if (transport === used) {
        transport = connect();
        renewal = greetAgain().finally(() => used.close());
      }
      await renewal;
      await greeted;
      await post(message);
    }
  }

  return {
    send(message) {
      const cancelled =
        message.method === 'notifications/cancelled' && streams.get((message.params as Node).requestId);
      if (cancelled) return cancelled.abort();
      const sent = postOrRenew(message).catch((error) => {
        if (message.method !== undefined) abandon(message, problemOf(error));
      });
      if (message.method === 'notifications/initialized') greeted = sent;
    },
    async close() {
      await Promise.race([
        transport.terminateSession().catch(() => undefined),
        setTimeout(PATIENCE, undefined, { ref: false }),
      ]);
      await transport.close();
    },
  };
}
