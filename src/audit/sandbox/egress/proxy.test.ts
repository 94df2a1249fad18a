import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect as connectTls } from 'node:tls';
import dns from 'dns-packet';
import { expect, it, onTestFinished } from 'vitest';
import { serveOnLoopback } from '../../../../test/audit/support/servers.ts';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { Allowlist } from './allowlist.ts';
import { EgressProxy } from './proxy.ts';
import { TrafficLog } from './traffic-log.ts';

const allowlist = new Allowlist({
  allowed_hosts: ['api.example', 'internal.example', 'db.example:5432'],
  allowed_rpc_endpoints: [],
});

/** Starts the proxy, with the test acting as the gateway. Declared names resolve to `port` on loopback. */
async function startProxy(port = 1) {
  const log = new TrafficLog();
  const inspected = [];
  const overrides = ['api.example', 'db.example'].map((host) => ({ host, address: '127.0.0.1', port }));
  const proxy = new EgressProxy({
    allowlist,
    log,
    policy: { overrides, resolve: async () => ['10.0.0.5'] },
    inspect: (sent) => inspected.push(sent),
  });
  const path = join(scratchFolder(), 's');
  await proxy.listen(path);
  onTestFinished(() => proxy.close());
  function dial(name, dialedPort) {
    const socket = connect(path).on('error', () => {});
    socket.write(`${JSON.stringify({ address: allowlist.addressOf(name) ?? name, port: dialedPort })}\n`);
    return socket;
  }
  return {
    dial,
    proxy,
    inspected,
    logged: () => log.entries.map(({ kind, host, outcome }) => `${kind} ${host} ${outcome}`),
  };
}

/** Greets, and then echoes. */
async function echoServer(greeting = '') {
  const server = createServer(
    (socket) => socket.write(greeting) && socket.on('error', () => {}).pipe(socket),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

function clientHello(servername) {
  return new Promise((resolve) =>
    connectTls({ servername, socket: new Duplex({ read() {}, write: resolve }) }),
  );
}

it.each([
  ['api.example', 'tls api.example allowed'],
  [undefined, 'tls api.example allowed'],
  ['hidden.example', 'tls hidden.example undeclared'],
])('reads the name %s from a hello that is split into many records and chunks', async (name, entry) => {
  const { dial, logged } = await startProxy(await echoServer());
  const hello = await clientHello(name);
  const socket = dial('api.example', 443);
  const echoed = text(socket.setEncoding('latin1'));
  let sent = '';
  for (let start = 5; start < hello.length; start += 100) {
    const part = hello.subarray(start, start + 100);
    for (const chunk of [Buffer.of(0x16, 3, 1, 0, part.length), part]) {
      socket.write(chunk);
      sent += chunk.toString('latin1');
      await sleep(1);
    }
  }
  socket.end();
  expect([await echoed, logged()]).toEqual([entry.endsWith('allowed') ? sent : '', [entry]]);
});

it.each([
  ['GET http://hidden.example/ HTTP/1.1\r\nHost: api.example\r\n\r\n', 'http hidden.example undeclared'],
  ['GET / HTTP/1.1\r\nHost: api.example\r\nHost: hidden.example\r\n\r\n', 'http hidden.example undeclared'],
  ['CONNECT hidden.example:443 HTTP/1.1\r\nHost: api.example\r\n\r\n', 'http hidden.example undeclared'],
  ['GET / HTTP/1.1\r\nHost: db.example\r\n\r\n', 'http db.example undeclared'],
  ['GET / HTTP/1.1\r\nHost: internal.example\r\n\r\n', 'http internal.example private'],
  [
    'POST / HTTP/1.1\r\nHost: api.example\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n',
    'http api.example unsupported',
  ],
  ['PRI * HTTP/2.0\r\n\r\n', 'tcp api.example unsupported'],
  ['\x16\x03\x01\x00\x04junk', 'tcp api.example unsupported'],
])('passes nothing on for %j', async (request, entry) => {
  const { server, port } = await serveOnLoopback(() => {});
  let connections = 0;
  server.on('connection', () => connections++);
  const { dial, logged } = await startProxy(port);
  const socket = dial('api.example', 80);
  socket.write(request, 'latin1');
  expect([await text(socket), connections, logged()]).toEqual(['', 0, [entry]]);
});

it('relays a large body whole, a request that offers HTTP/2, and a WebSocket', async () => {
  const { server, port } = await serveOnLoopback(async (request, response) =>
    response.end(`got ${(await text(request)).length}`),
  );
  const { dial, inspected } = await startProxy(port);
  const post = (headers, body) => {
    const socket = dial('api.example', 80);
    socket.write(
      `POST / HTTP/1.1\r\nHost: api.example\r\n${headers}\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
    );
    return text(socket);
  };
  expect(await post('Connection: close', 'x'.repeat(5e6))).toContain('got 5000000');
  expect(await post('Connection: Upgrade, close\r\nUpgrade: h2c', 'body')).toContain('got 4');

  server.on(
    'upgrade',
    (_request, socket) =>
      socket.write('HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n') &&
      socket.pipe(socket),
  );
  const socket = dial('api.example', 80);
  socket.write('GET / HTTP/1.1\r\nHost: api.example\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n');
  expect(String(await once(socket, 'data'))).toMatch(/^HTTP\/1.1 101/);
  const frame = '\x01\x05frame';
  expect([await text(socket.end(frame)), inspected.at(-1)]).toEqual([frame, 'frame']);
});

it('lets the server speak first on a declared port of another protocol', async () => {
  const { dial, logged } = await startProxy(await echoServer('ready'));
  expect([String(await once(dial('db.example', 5432), 'data')), logged()]).toEqual([
    'ready',
    ['tcp db.example allowed'],
  ]);
});

it('answers DNS over TCP, and does not count what a runtime asks about its own machine', async () => {
  const { dial, logged } = await startProxy();
  const socket = dial('127.0.0.1', 53);
  const answers = [];
  for (const name of ['API.example', 'sub.api.example', 'agent', '1.0.0.127.in-addr.arpa']) {
    socket.write(dns.streamEncode({ type: 'query', id: 1, questions: [{ type: 'A', name }] }));
    const {
      rcode,
      answers: [answer],
    } = dns.streamDecode((await once(socket, 'data'))[0]);
    answers.push(answer?.data ?? rcode);
  }
  expect(answers).toEqual([allowlist.addressOf('api.example'), 'NXDOMAIN', 'NXDOMAIN', 'NXDOMAIN']);
  expect(logged()).toEqual(['dns api.example allowed', 'dns sub.api.example undeclared']);
});

it('logs a connection that is still silent when the audit ends', async () => {
  const { dial, proxy, logged } = await startProxy();
  dial('203.0.113.7', 443);
  await sleep(50);
  await proxy.close();
  expect(logged()).toEqual(['tcp 203.0.113.7 undeclared']);
});

it('keeps its log small, and lets no flood hide a finding', () => {
  const log = new TrafficLog();
  for (let count = 0; count < 5000; count++) {
    log.add({
      kind: 'http',
      host: 'api.example',
      port: 80,
      method: 'GET',
      path: `/${count}`,
      outcome: 'allowed',
    });
    log.add({ kind: 'dns', host: `${count}.example`, outcome: 'undeclared' });
  }
  log.add({ kind: 'tls', host: 'db.example', port: 5432, outcome: 'allowed' });
  expect([log.entries.length, log.unlisted]).toEqual([502 + 1000, 4000]);
});
