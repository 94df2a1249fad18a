import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { z } from 'zod';
import { parseJson } from '../../../util/index.ts';
import type { Attempt } from '../../record/audit-trace.ts';
import type { Flow } from '../firewall.ts';
import { plainHost } from '../address-policy.ts';
import { isOwnAddress } from './allowance.ts';
import { serveDns } from './dns.ts';
import { HttpRelay } from './http-relay.ts';
import { readOpening } from './sniff-protocol.ts';
import { now } from './traffic-log.ts';
import { dial, inspectStream, type Place, splice, type Watch } from './upstream.ts';

/** In some protocols the server speaks first. */
const GREETING_MILLISECONDS = 300;
const KINDS: Record<number, Attempt['kind']> = { 1: 'icmp', 6: 'tcp', 17: 'udp', 58: 'icmp' };

const headerSchema = z.object({ address: z.string(), port: z.int() });

/** The line with which the gateway says what the agent dialled. */
async function readHeader(socket: Socket): Promise<z.output<typeof headerSchema> | undefined> {
  await Promise.race([once(socket, 'readable'), once(socket, 'close')]);
  const bytes: Buffer = socket.read() ?? Buffer.alloc(0);
  const end = bytes.indexOf('\n') + 1;
  if (end < bytes.length) socket.unshift(bytes.subarray(end));
  const json = parseJson(bytes.subarray(0, end).toString());
  return headerSchema.safeParse(json.ok && json.value).data;
}

/** The auditor's end of the gateway. It reads where each connection is bound, and alone can open one to the world. */
export class EgressProxy {
  private readonly server = createServer({ allowHalfOpen: true }, (socket) => this.accept(socket));
  private readonly sockets = new Set<Socket>();
  private readonly work = new Set<Promise<void>>();
  private readonly http: HttpRelay;

  constructor(private readonly watch: Watch) {
    this.http = new HttpRelay(watch, (work, socket) => this.track(work, socket));
  }

  async listen(path: string): Promise<void> {
    await once(this.server.listen({ path, writableAll: true }), 'listening');
  }

  /** A connection that cannot be handled is cut. */
  private track(work: Promise<void>, socket: Socket): void {
    const safe = work.catch(() => void socket.destroy()).finally(() => this.work.delete(safe));
    this.work.add(safe);
  }

  private accept(socket: Socket): void {
    this.sockets.add(socket.on('error', () => {}).on('close', () => this.sockets.delete(socket)));
    this.track(this.route(socket), socket);
  }

  private async route(socket: Socket): Promise<void> {
    const { allowance, log, inspect } = this.watch;
    const header = await readHeader(socket);
    if (!header) return void socket.destroy();
    if (isOwnAddress(plainHost(header.address)))
      return header.port === 53 ? serveDns(this.watch, socket) : void socket.destroy();

    const began = now();
    const place: Place = { host: allowance.hostAt(header.address), port: header.port };
    const isOpaque = allowance.allowsOpaque(place);
    const { kind, serverName, bytes } = await readOpening(
      socket,
      isOpaque ? GREETING_MILLISECONDS : undefined,
    );
    if (kind === 'http' && !socket.destroyed) {
      socket.unshift(bytes);
      return this.http.accept(socket, place);
    }

    const named = serverName === undefined ? place : { ...place, host: plainHost(serverName) };
    const stray = [place, named].find((each) => !allowance.allows(each));
    inspect(bytes.toString('latin1'), { host: (stray ?? named).host, isDeclared: !stray });
    const silent = (bytes.length === 0 && !(isOpaque && socket.readable)) || undefined;
    const detail = stray === place && named !== place ? `as ${named.host}` : undefined;
    const attempt = { kind, ...(stray ?? named), silent, detail };
    if (stray || silent || (kind !== 'tls' && !isOpaque)) {
      log.add({ ...attempt, outcome: stray ? 'undeclared' : silent ? 'allowed' : 'unsupported' }, began);
      return void socket.destroy();
    }
    const link = await dial(this.watch, attempt, socket);
    if (!link) return void socket.destroy();
    link.upstream.write(bytes);
    if (kind !== 'tls') socket.on('data', inspectStream(this.watch, named.host));
    splice(socket, link);
  }

  /** Cuts every connection, and waits until each is in the log. */
  async close(): Promise<void> {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
    while (this.work.size > 0) await Promise.all(this.work);
  }

  /** The firewall sees every attempt. This logs those that the proxy has not told better. */
  addFlows(flows: Flow[]): void {
    const { allowance, log } = this.watch;
    const told = log.entries.filter(({ kind }) => kind !== 'dns');
    for (const { address, protocol, port, count, t } of flows) {
      const place = { host: allowance.hostAt(address), port };
      const kind = KINDS[protocol] ?? 'other';
      const isDeclared = allowance.allows(place);
      const isTold = told.some((each) => each.host === place.host && each.port === port);
      if (kind === 'tcp' && (isDeclared || isTold)) continue;
      // On a declared port this is QUIC, which a client tries beside TCP.
      log.add({ kind, ...place, outcome: isDeclared ? 'unsupported' : 'undeclared' }, t, count);
    }
  }
}
