import {
  createServer,
  request as httpRequest,
  type IncomingMessage,
  type Server,
  type ServerResponse,
} from 'node:http';
import type { Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import { distinct, isRecord, parseJson } from '../../../util/index.ts';
import type { Attempt } from '../../record/audit-trace.ts';
import { plainHost } from '../address-policy.ts';
import { now } from './traffic-log.ts';
import { dial, inspectStream, type Place, splice, type Watch } from './upstream.ts';
import { unmasker, WEBSOCKET } from './websocket.ts';

/** Of a body, this much is held back to see which RPC methods it calls. */
const LOOKED_AT = 1e6;

type Request = Omit<Attempt, 'outcome'> & Place;

function rpcMethodsIn(body: Buffer): string[] | undefined {
  const json = parseJson(body.toString());
  const methods = (json.ok ? [json.value].flat() : []).flatMap((call) =>
    isRecord(call) && 'jsonrpc' in call && typeof call.method === 'string' ? call.method.slice(0, 100) : [],
  );
  return methods.length > 0 ? distinct(methods).slice(0, 50) : undefined;
}

const without = (names: RegExp, rawHeaders: string[]): string[] =>
  rawHeaders.filter((_each, index) => !names.test(rawHeaders[index - (index % 2)] ?? ''));

function headOf(firstLine: string, rawHeaders: string[]): Buffer {
  const lines = rawHeaders.map((each, index) => each + (index % 2 ? '\r\n' : ': '));
  return Buffer.from(`${firstLine}\r\n${lines.join('')}\r\n`, 'latin1');
}

/** The start of a body, and a stream of the whole of it. */
async function peek(request: IncomingMessage): Promise<{ start: Buffer; whole: PassThrough }> {
  const whole = request.pipe(new PassThrough({ highWaterMark: 2 * LOOKED_AT }));
  const chunks: Buffer[] = [];
  let size = 0;
  await new Promise<void>((resolve) => {
    request.on('end', resolve).on('close', resolve);
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > LOOKED_AT) resolve();
      else chunks.push(chunk);
    });
    request.socket.once('close', resolve);
    request.on('close', () => request.socket?.off('close', resolve));
  });
  return { start: Buffer.concat(chunks), whole };
}

/** Reads each request of a plain HTTP connection, so that a later one cannot name another host than the first. */
export class HttpRelay {
  private readonly server: Server = createServer({ requireHostHeader: false, maxHeaderSize: 65_536 });
  private readonly dialled = new WeakMap<object, Place>();
  private readonly redirects = new Set<string>();

  constructor(
    private readonly watch: Watch,
    track: (work: Promise<void>, socket: Socket) => void,
  ) {
    this.server.on('request', (request, response) => track(this.forward(request, response), request.socket));
    for (const event of ['upgrade', 'connect'])
      this.server.on(event, (request, socket, head) => track(this.upgrade(request, socket, head), socket));
    this.server.on('clientError', (error: NodeJS.ErrnoException, socket) => {
      const place = this.dialled.get(socket);
      if (place && error.code?.startsWith('HPE_')) {
        const outcome = watch.allowance.allows(place) ? 'unsupported' : 'undeclared';
        watch.log.add({ kind: 'http', ...place, outcome, detail: 'a malformed request' });
      }
      socket.destroy();
    });
  }

  accept(socket: Socket, place: Place): void {
    this.dialled.set(socket, place);
    this.server.emit('connection', socket);
    socket.resume();
  }

  /** Every host that a request names must be declared: the one dialled, each Host header, and the one in its target. */
  private read({ socket, method, url = '', rawHeaders, headersDistinct }: IncomingMessage): {
    attempt: Request;
    isDeclared: boolean;
  } {
    const { host, port } = this.dialled.get(socket) ?? { host: '', port: 0 };
    const target =
      method === 'CONNECT' ? `http://${url}` : url.startsWith('/') || url === '*' ? undefined : url;
    const named = [
      ...(headersDistinct.host ?? []).map((each) => `http://${each}`),
      ...(target ? [target] : []),
    ].map((each) => {
      const parsed = URL.parse(each);
      return parsed && !parsed.username
        ? this.watch.allowance.hostAt(plainHost(parsed.hostname))
        : each.slice(0, 255);
    });
    const stray = [host, ...named].find((each) => !this.watch.allowance.allows({ host: each, port }));
    const path = ((target && URL.parse(target)?.pathname) ?? url).replace(/\?.*/s, '').slice(0, 300);
    const to = { host: stray ?? named.at(-1) ?? host, port };
    this.watch.inspect(`${url}\n${rawHeaders.join('\n')}`, {
      host: to.host,
      isDeclared: stray === undefined,
    });
    const redirected = this.redirects.delete(to.host + path) || undefined;
    const other = named.find((each) => each !== to.host);
    const detail = stray && other ? `as ${other}` : undefined;
    return {
      attempt: { kind: 'http', ...to, method, path, redirected, detail },
      isDeclared: stray === undefined,
    };
  }

  private async forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { attempt, isDeclared } = this.read(request);
    const { socket } = request;
    if (!isDeclared) this.watch.log.add({ ...attempt, outcome: 'undeclared' });
    else request.on('data', inspectStream(this.watch, attempt.host));
    const { start, whole } = await peek(request);
    if (!isDeclared) this.watch.inspect(start.toString('latin1'), { host: attempt.host, isDeclared });
    const link =
      isDeclared && (await dial(this.watch, { ...attempt, rpc_methods: rpcMethodsIn(start) }, socket));
    if (!link) return void socket.destroy();

    const { method, url: path, rawHeaders: headers } = request;
    const outgoing = httpRequest({ createConnection: () => link.upstream, method, path, headers });
    response.on('close', () => link.upstream.destroy());
    outgoing.on('error', () => socket.destroy());
    outgoing.on('response', (reply) => {
      const next =
        reply.headers.location && URL.parse(reply.headers.location, `http://${request.headers.host}${path}`);
      if (next && this.redirects.size < 1000) this.redirects.add(plainHost(next.hostname) + next.pathname);
      link.entry.until = now();
      try {
        response.writeHead(
          reply.statusCode ?? 502,
          without(/^(?:connection|keep-alive)$/i, reply.rawHeaders),
        );
        reply.on('error', () => socket.destroy()).pipe(response);
      } catch {
        socket.destroy();
      }
    });
    whole.pipe(outgoing);
  }

  /** Some clients offer HTTP/2 with every request, which is then read again without the offer. */
  private decline({ method, url, rawHeaders }: IncomingMessage, socket: Socket, rest: Buffer): void {
    const kept = without(/^upgrade$/i, rawHeaders);
    socket.unshift(Buffer.concat([headOf(`${method} ${url} HTTP/1.1`, kept), rest]));
    setImmediate(() => socket.destroyed || this.server.emit('connection', socket));
  }

  /** Only a WebSocket, and only once the server has agreed: any other tunnel would hide the requests in it. */
  private async upgrade(request: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    const isWebSocket = request.method === 'GET' && /^websocket$/i.test(request.headers.upgrade ?? '');
    if (!isWebSocket && request.method !== 'CONNECT') return this.decline(request, socket, head);
    const { attempt, isDeclared } = this.read(request);
    if (!isDeclared || !isWebSocket)
      this.watch.log.add({ ...attempt, outcome: isDeclared ? 'unsupported' : 'undeclared' });
    const link =
      isDeclared && isWebSocket && (await dial(this.watch, { ...attempt, detail: WEBSOCKET }, socket));
    if (!link) return void socket.destroy();

    // Compressed frames could not be read.
    const headers = without(/^sec-websocket-extensions$/i, request.rawHeaders);
    const outgoing = httpRequest({ createConnection: () => link.upstream, path: request.url, headers });
    socket.on('close', () => link.upstream.destroy());
    outgoing.on('error', () => socket.destroy()).on('response', () => socket.destroy());
    outgoing.on('upgrade', ({ rawHeaders }, upstream, rest) => {
      socket.write(Buffer.concat([headOf('HTTP/1.1 101 Switching Protocols', rawHeaders), rest]));
      const inspect = unmasker(inspectStream(this.watch, attempt.host));
      inspect(head);
      upstream.write(head);
      splice(socket.on('data', inspect), link);
    });
    outgoing.end();
  }
}
