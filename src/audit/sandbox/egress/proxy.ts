import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { z } from 'zod';
import type { NetworkAttempt } from '../../record/events.ts';
import { normalizeHost } from '../address-policy.ts';
import type { FirewallFlow } from '../firewall.ts';
import { tryParseJson } from '../try-read.ts';
import { isSandboxAddress } from './allowlist.ts';
import { serveDnsOverTcp } from './dns.ts';
import { HttpRelay } from './http-relay.ts';
import { sniffProtocol } from './sniff-protocol.ts';
import { nowInSeconds } from './traffic-log.ts';
import { connectUpstream, type ProxyContext, pipeBothWays, streamInspector } from './upstream.ts';

/** In some protocols the server speaks first, so the client's first bytes are awaited only this long. */
const CLIENT_GREETING_TIMEOUT_MS = 300;
const IP_PROTOCOLS: Record<number, NetworkAttempt['kind']> = { 1: 'icmp', 6: 'tcp', 17: 'udp', 58: 'icmp' };

const headerSchema = z.object({ address: z.string(), port: z.int() });

/** The gateway begins each connection with a line that says where the agent connected to. */
async function readHeader(socket: Socket): Promise<z.output<typeof headerSchema> | undefined> {
  await Promise.race([once(socket, 'readable'), once(socket, 'close')]);
  const bytes: Buffer = socket.read() ?? Buffer.alloc(0);
  const end = bytes.indexOf('\n') + 1;
  if (end < bytes.length) socket.unshift(bytes.subarray(end));
  return tryParseJson(headerSchema, bytes.subarray(0, end).toString());
}

/** Receives the agent's connections from the gateway, and passes on those that the manifest allows. */
export class EgressProxy {
  private readonly server = createServer({ allowHalfOpen: true }, (socket) => this.accept(socket));
  private readonly sockets = new Set<Socket>();
  private readonly pending = new Set<Promise<void>>();
  private readonly http: HttpRelay;

  constructor(private readonly context: ProxyContext) {
    this.http = new HttpRelay(context, (work, socket) => this.track(work, socket));
  }

  async listen(path: string): Promise<void> {
    await once(this.server.listen({ path, writableAll: true }), 'listening');
  }

  /** Lets `close` wait for `work`. If it fails, the connection is closed. */
  private track(work: Promise<void>, socket: Socket): void {
    const tracked = work.catch(() => void socket.destroy()).finally(() => this.pending.delete(tracked));
    this.pending.add(tracked);
  }

  private accept(socket: Socket): void {
    this.sockets.add(socket.on('error', () => {}).on('close', () => this.sockets.delete(socket)));
    this.track(this.route(socket), socket);
  }

  private async route(socket: Socket): Promise<void> {
    const { context } = this;
    const { allowlist } = context;
    const header = await readHeader(socket);
    if (!header) return void socket.destroy();
    if (isSandboxAddress(normalizeHost(header.address)))
      return header.port === 53 ? serveDnsOverTcp(context, socket) : void socket.destroy();

    const startedAt = nowInSeconds();
    const dialed = { host: allowlist.hostAt(header.address), port: header.port };
    const allowsRaw = allowlist.allowsRawTcp(dialed);
    const timeoutMs = allowsRaw ? CLIENT_GREETING_TIMEOUT_MS : undefined;
    const { kind, serverName, bytes } = await sniffProtocol(socket, timeoutMs);
    if (kind === 'http' && !socket.destroyed) {
      socket.unshift(bytes);
      return this.http.accept(socket, dialed);
    }

    // Both the host that was dialed and the TLS server name must be declared.
    const named = serverName === undefined ? dialed : { ...dialed, host: normalizeHost(serverName) };
    const undeclared = [dialed, named].find((server) => !allowlist.allows(server));
    const silent = (bytes.length === 0 && !(allowsRaw && socket.readable)) || undefined;
    const detail = undeclared === dialed && named !== dialed ? `as ${named.host}` : undefined;
    const attempt = { kind, ...(undeclared ?? named), silent, detail };
    context.inspect(bytes.toString('latin1'), { host: attempt.host, isDeclared: !undeclared });
    if (undeclared || silent || (kind !== 'tls' && !allowsRaw)) {
      const outcome = undeclared ? 'undeclared' : silent ? 'allowed' : 'unsupported';
      context.log.add({ ...attempt, outcome }, startedAt);
      return void socket.destroy();
    }
    const connection = await connectUpstream(context, attempt, socket);
    if (!connection) return void socket.destroy();
    connection.upstream.write(bytes);
    if (kind !== 'tls') socket.on('data', streamInspector(context, named.host));
    pipeBothWays(socket, connection);
  }

  /** Closes every connection, and waits until each is in the log. */
  async close(): Promise<void> {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
    while (this.pending.size > 0) await Promise.all(this.pending);
  }

  /** The firewall sees every attempt. This logs those that the proxy has not already logged in more detail. */
  addFlows(flows: FirewallFlow[]): void {
    const { allowlist, log } = this.context;
    const logged = log.entries.filter(({ kind }) => kind !== 'dns');
    for (const { address, protocol, port, count, t } of flows) {
      const host = allowlist.hostAt(address);
      const kind = IP_PROTOCOLS[protocol] ?? 'other';
      const isDeclared = allowlist.allows({ host, port });
      const isLogged = logged.some((entry) => entry.host === host && entry.port === port);
      if (kind === 'tcp' && (isDeclared || isLogged)) continue;
      // On a declared port this is QUIC, which clients try beside TCP.
      log.add({ kind, host, port, outcome: isDeclared ? 'unsupported' : 'undeclared' }, t, count);
    }
  }
}
