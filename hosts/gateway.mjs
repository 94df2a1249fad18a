// The egress gateway. It runs in a container whose network the agent joins, and which has no route out. It hands
// all traffic to the auditor, which decides what to pass on. It speaks JSON lines, and exits when its input ends.
import { execFileSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';

const MAX_CONNECTIONS = 256;
const MAX_BACKLOG_BYTES = 1e6;
const hasIpv6 = existsSync('/proc/net/if_inet6');
const datagrams = createSocket(hasIpv6 ? 'udp6' : 'udp4');

const send = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);
const run = (program, args, input) =>
  execFileSync(program, args, { input, encoding: 'utf8', maxBuffer: 1e8 });

function pipeBothWays(one, other) {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ]) {
    from.on('error', () => (to.localAddress ? to.resetAndDestroy() : to.destroy()));
    from.on('close', () => to.destroySoon()).pipe(to);
  }
}

function listen(address, onConnection) {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, onConnection);
  server.maxConnections = MAX_CONNECTIONS;
  return once(server.listen(address), 'listening');
}

/** Every address is routed to loopback, so the socket's local address is the one that the agent connected to. */
function relayOut(socket, port) {
  const auditor = connect({ path: '/sockets/egress.sock', allowHalfOpen: true });
  auditor.write(`${JSON.stringify({ address: socket.localAddress, port })}\n`);
  pipeBothWays(socket, auditor);
}

/** An agent that is still starting gets a moment to open its port. */
function relayIn(socket, port, deadline = Date.now() + 1000) {
  const agent = connect({ host: '127.0.0.1', port, allowHalfOpen: true });
  const retry = () =>
    Date.now() < deadline ? setTimeout(relayIn, 15, socket, port, deadline) : socket.destroy();
  agent.once('error', retry).once('connect', () => pipeBothWays(socket, agent.off('error', retry)));
}

const handlers = {
  async start({ ip, nft, address: ownAddress, rules, relays, port: agentPort }) {
    run(ip, ['-batch', '-'], `address add ${ownAddress}/32 dev lo\nroute add local 0.0.0.0/0 dev lo\n`);
    if (hasIpv6) run(ip, ['-6', 'route', 'add', 'local', '::/0', 'dev', 'lo']);
    run(nft, ['-f', '-'], rules);
    datagrams
      .on('error', () => {})
      .on('message', (query, { address, port }) => {
        if (process.stdout.writableLength < MAX_BACKLOG_BYTES)
          send({ type: 'query', address, port, packet: query.toString('base64') });
      });
    await Promise.all([
      once(datagrams.bind(53), 'listening'),
      listen({ host: '127.0.0.1', port: 53 }, (socket) => relayOut(socket, 53)),
      ...relays.map(({ port, listensOn }) => listen({ port: listensOn }, (socket) => relayOut(socket, port))),
      listen({ path: '/sockets/ingress.sock', writableAll: true }, (socket) =>
        relayIn(
          socket.on('error', () => {}),
          agentPort,
        ),
      ),
    ]);
    send({ type: 'ready' });
  },
  answer({ address, port, packet }) {
    if (port > 0) datagrams.send(Buffer.from(packet, 'base64'), port, address, () => {});
  },
  list({ nft }) {
    send({
      type: 'listing',
      text: run(nft, ['--numeric-protocol', 'list', 'ruleset']),
      at: Date.now() / 1000,
    });
  },
};

createInterface({ input: process.stdin })
  .on('line', (line) => {
    const message = JSON.parse(line);
    handlers[message.type](message);
  })
  .on('close', () => process.exit());
