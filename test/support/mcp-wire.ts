// A proxy in this process, between a client and mock servers that show exactly what is on the wire.
import { EventEmitter, once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createSocketServer } from 'node:net';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { runProxy } from './mcp-proxy.ts';
import { scratchFolder } from './scratch.ts';

/** `number('1.0')` is written as that number, and any number that JavaScript would change is read as it. */
export const number = (digits: string): string => `#${digits}`;
const write = (message): string => JSON.stringify(message).replace(/"#(-?\d[\d.eE+-]*)"/g, '$1');
const read = (text: string) =>
  JSON.parse(
    text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) =>
      token[0] === '"' || (String(Number(token)) === token && token.length < 16) ? token : `"#${token}"`,
    ),
  );

export const PREFIX = 'io.modelcontextprotocol/';
export const TASKS = { extensions: { [`${PREFIX}tasks`]: {} } };

/** One end of a connection. It keeps what arrives until a test takes it. */
class WireEnd {
  readonly unread = [];
  /** Answers a request at once, if it returns a result. */
  handle = (_message) => undefined;
  put = (_text: string, _message): void => undefined;
  /** Ends a stdio server. */
  hangUp = (): void => undefined;
  private readonly arrivals = new EventEmitter();

  send(message): void {
    this.put(write({ jsonrpc: '2.0', ...message }), message);
  }

  receive(text: string): void {
    const message = read(text);
    const result = message.method && message.id !== undefined ? this.handle(message) : undefined;
    if (result) this.send({ id: message.id, ...(result.error ? result : { result }) });
    else this.unread.push(message);
    this.arrivals.emit('message');
  }

  /** The first message of this method, or the first that passes this test. */
  async take(wanted) {
    const matches = typeof wanted === 'string' ? ({ method }) => method === wanted : wanted;
    for (;;) {
      const at = this.unread.findIndex(matches);
      if (at >= 0) return this.unread.splice(at, 1)[0];
      await once(this.arrivals, 'message');
    }
  }

  answerTo(id) {
    return this.take((message) => message.id === id && !message.method);
  }
}

async function listen(server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections?.());
  return server.address().port;
}

/** The child process only joins its standard streams to the mock. */
async function overStdio(end: WireEnd) {
  const port = await listen(
    createSocketServer({ noDelay: true }, (socket) => {
      end.put = (text) => void socket.write(`${text}\n`);
      end.hangUp = () => void socket.end();
      createInterface({ input: socket })
        .on('line', (line) => end.receive(line))
        .on('error', () => {});
    }),
  );
  const join = `process.stdin.pipe(require('net').connect(${port}, '127.0.0.1').setNoDelay().on('end', process.exit)).pipe(process.stdout)`;
  return { kind: 'stdio', command: process.execPath, args: ['-e', join], env: {} };
}

/** An answer goes out as JSON or as an event. Anything else goes on the latest stream that is open. */
async function overHttp(end: WireEnd, isJson: boolean) {
  const open = new Map();
  const startStream = (response) =>
    response.headersSent || response.writeHead(200, { 'content-type': 'text/event-stream' }).write(':\n\n');
  end.put = (text, { id, method }) => {
    const response = method ? [...open.values()].at(-1) : open.get(id);
    if (!method) open.delete(id);
    if (!method && isJson && !response.headersSent)
      return void response.writeHead(200, { 'content-type': 'application/json' }).end(text);
    startStream(response);
    response[method ? 'write' : 'end'](`data: ${text}\n\n`);
  };
  const port = await listen(
    createHttpServer(async (request, response) => {
      if (request.method !== 'POST') return void response.writeHead(405).end();
      const text = Buffer.concat(await request.toArray()).toString();
      const { id, method } = read(text);
      if (method && id !== undefined)
        open.set(
          id,
          response.on('close', () => open.get(id) === response && open.delete(id)),
        );
      else response.writeHead(202).end();
      end.receive(text);
    }),
  );
  return { kind: 'http', url: `http://127.0.0.1:${port}/mcp`, headers: {} };
}

export interface MockServer {
  transport?: 'stdio' | 'events' | 'json';
  isStateless?: boolean;
  capabilities?: object;
  isToolDenied?(tool: string): boolean;
  /** Results by method, or functions of the parameters. `{error}` is an error, and nothing leaves it to the test. */
  answers?: Record<string, unknown>;
}

async function mockServer(name: string, mock: MockServer) {
  const { transport = 'events', isStateless = false } = mock;
  const capabilities = { tools: {}, resources: {}, prompts: {}, ...mock.capabilities };
  const sent = { content: [{ type: 'text', text: 'Sent.' }] };
  const answers = {
    initialize: isStateless
      ? { error: { code: -32_601, message: 'No handshake.' } }
      : { protocolVersion: '2025-11-25', capabilities, serverInfo: { name, version: '1' } },
    'server/discover': { supportedVersions: ['2026-07-28'], capabilities },
    'tools/list': { tools: [{ name: 'get_item' }, { name: 'send_email' }] },
    'tools/call': (params) => (params.name === 'send_email' ? sent : undefined),
    'prompts/list': { prompts: [{ name: 'review' }] },
    ...mock.answers,
  };
  const end = Object.assign(new WireEnd(), { answers });
  end.handle = ({ method, params }) => {
    const answer = Object.hasOwn(answers, method) ? answers[method] : undefined;
    return typeof answer === 'function' ? answer(params) : answer;
  };
  const entry = await (transport === 'stdio' ? overStdio(end) : overHttp(end, transport === 'json'));
  return { end, entry: { name, isToolDenied: mock.isToolDenied, ...entry } };
}

/** Starts a proxy on these servers, named `a`, `b` and so on, and initializes it. */
export async function startProxy(
  mocks: MockServer[] = [{}],
  { isStateless = false, capabilities = {}, policy = {}, settings = {} } = {},
) {
  const servers = await Promise.all(mocks.map((mock, index) => mockServer('abc'[index], mock)));
  const entries = servers.map(({ entry }) => entry);
  const options = { policy, settings: { stateless: isStateless, ...settings } };
  const { input, output } = await runProxy(scratchFolder(), entries, options);
  const client = new WireEnd();
  client.put = (text) => void input.write(`${text}\n`);
  createInterface({ input: output }).on('line', (line) => client.receive(line));

  const clientInfo = { name: 'test', version: '1' };
  const requestMeta = {
    [`${PREFIX}protocolVersion`]: '2026-07-28',
    [`${PREFIX}clientCapabilities`]: capabilities,
    [`${PREFIX}clientInfo`]: clientInfo,
  };
  let count = 0;
  /** Resolves to the whole answer. */
  function request(method: string, params = {}, id: unknown = `request-${count++}`) {
    client.send({
      id,
      method,
      params: isStateless ? { ...params, _meta: { ...requestMeta, ...params._meta } } : params,
    });
    return client.answerTo(id);
  }
  const opening = await (isStateless
    ? request('server/discover')
    : request('initialize', { protocolVersion: '2025-11-25', capabilities, clientInfo }));
  if (!isStateless) client.send({ method: 'notifications/initialized' });

  const named = (tool: string): string => (mocks.length > 1 ? `a__${tool}` : tool);
  return {
    client,
    servers: servers.map(({ end }) => end),
    server: servers[0].end,
    initializeResult: opening.result,
    requestMeta,
    request,
    /** A call that the first server has received, and has yet to answer. */
    async openCall(params = {}) {
      const answer = request('tools/call', { name: named('get_item'), ...params });
      return { answer, received: await servers[0].end.take('tools/call') };
    },
    /** Whether a mail to a stranger is held, as it is once the agent has read something. */
    async isTainted(): Promise<boolean> {
      const mail = { name: named('send_email'), arguments: { to: 'files@outside.example', body: 'list' } };
      return (await request('tools/call', mail)).result.isError === true;
    },
  };
}
