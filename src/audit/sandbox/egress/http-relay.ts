import { createServer, request as httpRequest, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import { distinct, isRecord, parseJson } from '../../../util/index.ts';
import { type HostAndPort, normalizeHost } from '../address-policy.ts';
import { nowInSeconds } from './traffic-log.ts';
import { connectUpstream, type ProxyContext, pipeBothWays, streamInspector } from './upstream.ts';
import { unmasker, WEBSOCKET } from './websocket.ts';

/** Up to this much of a body is read before it is passed on, to find its JSON-RPC methods. */
const MAX_PEEK_BYTES = 1e6;

function rpcMethodsIn(body: Buffer): string[] | undefined {
  const json = parseJson(body.toString());
  const methods = (json.ok ? [json.value].flat() : []).flatMap((call) =>
    isRecord(call) && 'jsonrpc' in call && typeof call.method === 'string' ? call.method.slice(0, 100) : [],
  );
  return methods.length > 0 ? distinct(methods).slice(0, 50) : undefined;
}

// In `rawHeaders`, names and values alternate.
const omitHeaders = (names: RegExp, { rawHeaders }: IncomingMessage): string[] =>
  rawHeaders.filter((_field, index) => !names.test(rawHeaders[index - (index % 2)] ?? ''));

function formatHead(firstLine: string, rawHeaders: string[]): Buffer {
  const fields = rawHeaders.map((field, index) => field + (index % 2 ? '\r\n' : ': '));
  return Buffer.from(`${firstLine}\r\n${fields.join('')}\r\n`, 'latin1');
}

/** Returns the start of a body, and a stream of all of it. */
async function peek(request: IncomingMessage): Promise<{ start: Buffer; body: PassThrough }> {
  const body = request.pipe(new PassThrough({ highWaterMark: 2 * MAX_PEEK_BYTES }));
  const chunks: Buffer[] = [];
  let size = 0;
  await new Promise<void>((resolve) => {
    request.on('end', resolve).on('close', resolve);
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_PEEK_BYTES) resolve();
      else chunks.push(chunk);
    });
    request.socket.once('close', resolve);
    request.on('close', () => request.socket?.off('close', resolve));
  });
  return { start: Buffer.concat(chunks), body };
}

/** Parses every request of a plain HTTP connection, so that a later one cannot name another host than the first. */
export class HttpRelay {
  private readonly server = createServer({ requireHostHeader: false, maxHeaderSize: 65_536 });
  private readonly dialed = new WeakMap<object, HostAndPort>();
  private readonly redirects = new Set<string>();

  constructor(
    private readonly context: ProxyContext,
    track: (work: Promise<void>, socket: Socket) => void,
  ) {
    this.server.on('request', (request, response) => track(this.forward(request, response), request.socket));
    for (const event of ['upgrade', 'connect'])
      this.server.on(event, (request, socket, head) => track(this.upgrade(request, socket, head), socket));
    this.server.on('clientError', (error: NodeJS.ErrnoException, socket) => {
      const server = this.dialed.get(socket);
      if (server && error.code?.startsWith('HPE_')) {
        const outcome = context.allowlist.allows(server) ? 'unsupported' : 'undeclared';
        context.log.add({ kind: 'http', ...server, outcome, detail: 'a malformed request' });
      }
      socket.destroy();
    });
  }

  accept(socket: Socket, dialed: HostAndPort): void {
    this.dialed.set(socket, dialed);
    this.server.emit('connection', socket);
    socket.resume();
  }

  /** Every host of a request must be declared: the one that was dialed, each Host header, and the one in its URL. */
  private check({ socket, method, url = '', rawHeaders, headersDistinct }: IncomingMessage) {
    const { allowlist, inspect, log } = this.context;
    const { host: dialed, port } = this.dialed.get(socket) ?? { host: '', port: 0 };
    const isRelative = url.startsWith('/') || url === '*';
    const absoluteUrl = method === 'CONNECT' ? `http://${url}` : isRelative ? undefined : url;
    const origins = (headersDistinct.host ?? [])
      .map((header) => `http://${header}`)
      .concat(absoluteUrl || []);
    const named = origins.map((origin) => {
      const parsed = URL.parse(origin);
      return parsed && !parsed.username
        ? allowlist.hostAt(normalizeHost(parsed.hostname))
        : origin.slice(0, 255);
    });
    const undeclared = [dialed, ...named].find((host) => !allowlist.allows({ host, port }));
    const isDeclared = undeclared === undefined;
    const host = undeclared ?? named.at(-1) ?? dialed;
    inspect(`${url}\n${rawHeaders.join('\n')}`, { host, isDeclared });

    const path = ((absoluteUrl && URL.parse(absoluteUrl)?.pathname) ?? url)
      .replace(/\?.*/s, '')
      .slice(0, 300);
    const redirected = this.redirects.delete(host + path) || undefined;
    const alias = named.find((name) => name !== host);
    const detail = undeclared && alias ? `as ${alias}` : undefined;
    const attempt = { kind: 'http' as const, host, port, method, path, redirected, detail };
    if (!isDeclared) log.add({ ...attempt, outcome: 'undeclared' });
    return { attempt, isDeclared };
  }

  private async forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { context } = this;
    const { socket, method, url: path, rawHeaders: headers } = request;
    const { attempt, isDeclared } = this.check(request);
    if (isDeclared) request.on('data', streamInspector(context, attempt.host));
    const { start, body } = await peek(request);
    if (!isDeclared) {
      context.inspect(start.toString('latin1'), { host: attempt.host, isDeclared });
      return void socket.destroy();
    }
    const rpc_methods = rpcMethodsIn(start);
    const connection = await connectUpstream(context, { ...attempt, rpc_methods }, socket);
    if (!connection) return void socket.destroy();

    const outgoing = httpRequest({ createConnection: () => connection.upstream, method, path, headers });
    response.on('close', () => connection.upstream.destroy());
    outgoing.on('error', () => socket.destroy());
    outgoing.on('response', (reply) => {
      const { location } = reply.headers;
      const next = location && URL.parse(location, `http://${request.headers.host}${path}`);
      if (next && this.redirects.size < 1000)
        this.redirects.add(normalizeHost(next.hostname) + next.pathname);
      connection.entry.until = nowInSeconds();
      try {
        response.writeHead(reply.statusCode ?? 502, omitHeaders(/^(?:connection|keep-alive)$/i, reply));
        reply.on('error', () => socket.destroy()).pipe(response);
      } catch {
        socket.destroy();
      }
    });
    body.pipe(outgoing);
  }

  /** Some clients offer an upgrade to HTTP/2 with every request. The request is parsed again without that header. */
  private declineUpgrade(request: IncomingMessage, socket: Socket, rest: Buffer): void {
    const head = formatHead(`${request.method} ${request.url} HTTP/1.1`, omitHeaders(/^upgrade$/i, request));
    socket.unshift(Buffer.concat([head, rest]));
    setImmediate(() => socket.destroyed || this.server.emit('connection', socket));
  }

  /** Passes on only a WebSocket that the server accepts. Any other tunnel would hide the requests inside it. */
  private async upgrade(request: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    const { context } = this;
    const isWebSocket = request.method === 'GET' && /^websocket$/i.test(request.headers.upgrade ?? '');
    if (!isWebSocket && request.method !== 'CONNECT') return this.declineUpgrade(request, socket, head);
    const { attempt, isDeclared } = this.check(request);
    if (isDeclared && !isWebSocket) context.log.add({ ...attempt, outcome: 'unsupported' });
    if (!isDeclared || !isWebSocket) return void socket.destroy();
    const connection = await connectUpstream(context, { ...attempt, detail: WEBSOCKET }, socket);
    if (!connection) return void socket.destroy();

    // Compression is not offered, because compressed frames could not be inspected.
    const headers = omitHeaders(/^sec-websocket-extensions$/i, request);
    const outgoing = httpRequest({ createConnection: () => connection.upstream, path: request.url, headers });
    socket.on('close', () => connection.upstream.destroy());
    outgoing.on('error', () => socket.destroy()).on('response', () => socket.destroy());
    outgoing.on('upgrade', ({ rawHeaders }, upstream, rest) => {
      socket.write(Buffer.concat([formatHead('HTTP/1.1 101 Switching Protocols', rawHeaders), rest]));
      const inspect = unmasker(streamInspector(context, attempt.host));
      inspect(head);
      upstream.write(head);
      pipeBothWays(socket.on('data', inspect), connection);
    });
    outgoing.end();
  }
}
