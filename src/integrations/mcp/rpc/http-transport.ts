import { setTimeout } from 'node:timers/promises';
import {
  type JSONRPCMessage,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { isRecord, recordOrEmpty, stringifyExactJson } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import type { McpTransport, RpcConnection } from './connection.ts';
import { extractMessages } from './http-response.ts';
import { isStateless } from './protocol.ts';
import { receiveText } from './read-messages.ts';

export interface HttpServer {
  kind: 'http';
  url: string;
  headers: Record<string, string>;
}

const SHUTDOWN_TIMEOUT_MS = 700;

/** Never uses the error's own text, which can hold the server's body and would reach the model uninspected. */
function describeFailure(error: unknown): string {
  const status = error instanceof SdkHttpError ? error.status : undefined;
  if (status === 401 || status === 403)
    return `refused the request (HTTP ${status}). Give it a token under "headers", since the proxy does not sign in`;
  if (status !== undefined) return `answered with HTTP ${status}`;
  const code = recordOrEmpty(recordOrEmpty(error).cause).code;
  if (typeof code === 'string') return `could not be reached (${code})`;
  return 'sent a reply that is not JSON-RPC, or is larger than --max-body';
}

/** The SDK writes a message with `JSON.stringify`. This makes that yield the exact text, as one JSON string. */
function withExactText(message: JsonNode): JSONRPCMessage {
  const toJSON = { value: () => stringifyExactJson(message) };
  return Object.defineProperty({ ...message }, 'toJSON', toJSON) as JSONRPCMessage;
}

function encodeHeader(text: string): string {
  const isPlain = /^[!-~](?:[\t -~]*[!-~])?$/.test(text) && !/^=\?base64\?.*\?=$/.test(text);
  return isPlain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

/** A stateless server wants the arguments that its schema marks with `x-mcp-header` as headers too. */
function argumentHeaders(schema: unknown, value: unknown): [string, string][] {
  if (!isRecord(schema) || value === undefined) return [];
  const name = schema['x-mcp-header'];
  if (typeof name === 'string')
    return typeof value === 'object' ? [] : [[`Mcp-Param-${name}`, encodeHeader(String(value))]];
  if (!isRecord(schema.properties) || !isRecord(value)) return [];
  return Object.entries(schema.properties).flatMap(([key, inner]) => argumentHeaders(inner, value[key]));
}

/** Connects to a Streamable HTTP server. If the server forgets the session, as after a restart, a new one begins. */
export function httpTransport(
  server: HttpServer,
  connection: RpcConnection,
  { maxMegabytes, reinitialize }: { maxMegabytes: number; reinitialize(): Promise<void> },
): McpTransport {
  const inputSchemas = new Map<unknown, unknown>();
  /** A request to a stateless server is cancelled by closing its stream. */
  const streams = new Map<unknown, AbortController>();

  function connect(): StreamableHTTPClientTransport {
    function receive(text: string): JsonNode[] {
      const messages = receiveText(connection, text);
      for (const { id, method, result } of messages) {
        const { protocolVersion, capabilities, tools } = recordOrEmpty(result);
        if (!opened.protocolVersion && typeof protocolVersion === 'string' && capabilities)
          opened.setProtocolVersion(protocolVersion);
        for (const tool of Array.isArray(tools) ? tools : []) inputSchemas.set(tool?.name, tool?.inputSchema);
        if (method === undefined) streams.delete(id);
      }
      return messages;
    }
    const opened: StreamableHTTPClientTransport = new StreamableHTTPClientTransport(new URL(server.url), {
      requestInit: { headers: server.headers },
      async fetch(url, init) {
        const body = typeof init?.body === 'string' ? (JSON.parse(init.body) as string) : undefined;
        const response = await fetch(url, { ...init, body });
        const hasSession = opened.sessionId !== undefined;
        return extractMessages(response, { receive, maxBytes: maxMegabytes * 1e6, hasSession });
      },
    });
    void opened.start();
    return opened;
  }

  let transport = connect();
  let reinitializing: Promise<void> | undefined;
  /** Requests wait for the last step of the handshake, because a server may insist on it. */
  let initialized: Promise<void> | undefined;

  function fail({ id }: JsonNode, problem: string): void {
    streams.delete(id);
    connection.failRequest(id, problem);
  }

  function post(message: JsonNode): Promise<void> {
    const { id, method } = message;
    if (id === undefined || method === undefined) return transport.send(withExactText(message));
    const params = message.params as JsonNode;
    const stream = isStateless(params) ? new AbortController() : undefined;
    if (stream) streams.set(id, stream);
    stream?.signal.addEventListener('abort', () => streams.delete(id));
    const schema = stream && method === 'tools/call' ? inputSchemas.get(params.name) : undefined;
    return transport.send(withExactText(message), {
      headers: Object.fromEntries(argumentHeaders(schema, params.arguments)),
      requestSignal: stream?.signal,
      onRequestStreamEnd: () =>
        fail(message, 'closed the stream before it answered, or sent a message larger than --max-body'),
    });
  }

  async function postInSession(message: JsonNode): Promise<void> {
    if (message.method === 'initialize' || message.method === 'notifications/initialized')
      return post(message);
    await reinitializing?.catch(() => undefined);
    await initialized;
    const used = transport;
    try {
      await post(message);
    } catch (error) {
      if (!(error instanceof SdkHttpError) || error.status !== 404 || !used.sessionId) throw error;
      if (transport === used) {
        transport = connect();
        reinitializing = reinitialize().finally(() => used.close());
      }
      await reinitializing;
      await initialized;
      await post(message);
    }
  }

  return {
    send(message) {
      const cancelled =
        message.method === 'notifications/cancelled' && streams.get((message.params as JsonNode).requestId);
      if (cancelled) return cancelled.abort();
      const sent = postInSession(message).catch((error) => {
        if (message.method !== undefined) fail(message, describeFailure(error));
      });
      if (message.method === 'notifications/initialized') initialized = sent;
    },
    async close() {
      const terminated = transport.terminateSession().catch(() => undefined);
      await Promise.race([terminated, setTimeout(SHUTDOWN_TIMEOUT_MS, undefined, { ref: false })]);
      await transport.close();
    },
  };
}
