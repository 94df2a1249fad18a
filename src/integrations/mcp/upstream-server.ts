import type { McpSettings } from '../../config/index.ts';
import { abbreviate, isRecord, messageOf } from '../../util/index.ts';
import { type Node, nodeAt } from '../message-formats/index.ts';
import { childLink } from './rpc/stdio-transport.ts';
import type { Link } from './rpc/link.ts';
import { META, metaOf, withoutMeta } from './rpc/protocol.ts';
import { type Flight, Peer } from './rpc/connection.ts';
import { RemoteError, RPC_CODES, RpcError } from './rpc/errors.ts';
import type { ServerEntry } from '../mcp-clients/servers-file.ts';
import { prefixOf } from './catalog/prefixed-names.ts';
import { isStateless, REQUEST_ENVELOPE } from './stateless/envelope.ts';
import { StatelessServer } from './stateless/stateless-server.ts';

/** Without an `identity`, its tools are pinned under its name. */
export type ProxiedServer = ServerEntry & { identity?: string };

export interface ServerHooks {
  onRequest(server: UpstreamServer, method: string, params: Node, flight: Flight): Promise<Node>;
  onNotification(server: UpstreamServer, method: string, params: Node): Promise<void>;
  /** Is given the parameters of progress and of cancellations. */
  inspect(params: Node): Promise<Node>;
  onEnd(server: UpstreamServer): void;
  log(message: string): void;
}

/** Less than the minute that clients wait, so that one stuck server does not take the others with it. */
const LONGEST_SETUP = 45;

/** One of the servers behind the proxy. */
export class UpstreamServer {
  readonly name: string;
  readonly prefix: string;
  /** Its answer to `initialize`. */
  greeting: Node = {};
  /** Why it cannot be used. */
  problem: string | undefined;
  private peer: Peer;
  private link: Link | undefined;
  private hello: Node = {};
  private stateless: StatelessServer | undefined;
  private logLevel: unknown;
  /** While it is, the end of its process is no fault. */
  private isReconnecting = false;
  private isClosed = false;

  constructor(
    private readonly entry: ProxiedServer,
    private readonly settings: McpSettings,
    private readonly hooks: ServerHooks,
  ) {
    this.name = entry.name;
    this.prefix = prefixOf(entry.name);
    this.peer = this.newPeer();
  }

  get label(): string {
    return `The MCP server "${this.name}"`;
  }

  get identity(): string {
    return this.entry.identity ?? this.name;
  }

  /** Whether its client's settings deny this tool, by a name that the client no longer sees. */
  isDenied(tool: string): boolean {
    return this.entry.kind !== 'unusable' && this.entry.isToolDenied?.(tool) === true;
  }

  async start(): Promise<void> {
    const { entry, peer } = this;
    const megabytes = this.settings.maxBody;
    if (entry.kind === 'unusable')
      return this.end(`${this.label} is left out: ${entry.problem}`, 'is left out');
    if (entry.kind === 'stdio') {
      this.link = childLink(entry, peer, {
        megabytes,
        onEnd: (problem) =>
          this.isReconnecting ? peer.close(problem) : this.end(`${this.label} ${problem}.`, problem),
      });
      return;
    }
    const greetAgain = async (): Promise<void> => {
      await this.setUp('initialize', this.hello);
      this.notify('notifications/initialized');
      await this.hooks.onNotification(this, 'notifications/tools/list_changed', {});
    };
    this.link = (await import('./rpc/http-transport.ts')).httpLink(entry, peer, { megabytes, greetAgain });
  }

  get isStateless(): boolean {
    return this.stateless !== undefined;
  }

  /** A server that fails here is left out. */
  async greet(hello: Node, { isClientStateless = false } = {}): Promise<void> {
    if (this.problem !== undefined) return;
    this.hello = hello;
    try {
      this.greeting = await this.setUp('initialize', hello).catch((error) => this.greetStateless(error));
      const { extensions } = nodeAt(this.greeting, 'capabilities');
      if (isClientStateless && !this.stateless && isRecord(extensions))
        this.greeting = await this.greetAfresh();
    } catch (error) {
      const isOwnWords = error instanceof RpcError && !(error instanceof RemoteError);
      this.end(
        isOwnWords
          ? error.message
          : `${this.label} refused to initialize: ${abbreviate(messageOf(error), 200)}`,
        'did not initialize',
      );
      void this.close();
    }
  }

  offers(capability: string): boolean {
    return this.problem === undefined && this.hasDeclared(capability);
  }

  /** A capability of the protocol's own, an extension or an experiment, by its name. The server may since have ended. */
  hasDeclared(capability: string): boolean {
    const own = (this.greeting.capabilities ?? {}) as Node;
    const has = (group: unknown): boolean =>
      isRecord(group) && Object.hasOwn(group, capability) && Boolean(group[capability]);
    return [own, own.extensions, own.experimental].some(has);
  }

  request(method: string, params: Node, flight: Flight = {}): Promise<Node> {
    return this.send(method, params, { ...flight, seconds: this.settings.timeout });
  }

  /** A request that a client waits on for all servers at once. */
  setUp(method: string, params: Node, flight: Flight = {}): Promise<Node> {
    return this.send(method, params, { ...flight, seconds: Math.min(this.settings.timeout, LONGEST_SETUP) });
  }

  notify(method: string, params?: Node): void {
    if (!this.stateless) this.peer.notify(method, params);
    else if (method === 'notifications/initialized') void this.stateless.listen();
  }

  close(): Promise<void> {
    this.isClosed = true;
    return this.disconnect();
  }

  private async disconnect(): Promise<void> {
    this.stateless?.stop();
    await this.link?.close();
    this.peer.close('was shut down');
  }

  private newPeer(): Peer {
    const { hooks } = this;
    const peer: Peer = new Peer({
      label: this.label,
      log: hooks.log,
      send: (message) => (peer === this.peer ? this.link?.send(message) : undefined),
      onRequest: (method, params, flight) => hooks.onRequest(this, method, params, flight),
      onNotification: (method, params) =>
        method === 'notifications/subscriptions/acknowledged'
          ? undefined
          : hooks.onNotification(this, method, params),
      inspect: hooks.inspect,
    });
    return peer;
  }

  private async reconnect(): Promise<void> {
    await this.disconnect();
    if (this.isClosed) throw new RpcError(RPC_CODES.connectionClosed, `${this.label} was shut down.`);
    this.stateless = undefined;
    this.peer = this.newPeer();
    await this.start();
  }

  /**
   * A server that knows both kinds may serve its extensions, such as tasks, only without the handshake. A connection
   * keeps the kind that it began with, so each try needs a new one.
   */
  private async greetAfresh(): Promise<Node> {
    this.isReconnecting = true;
    try {
      await this.reconnect();
      return await this.discover().catch(async () => {
        await this.reconnect();
        return this.setUp('initialize', this.hello);
      });
    } finally {
      this.isReconnecting = false;
    }
  }

  private discover(): Promise<Node> {
    this.stateless = new StatelessServer(this.peer, this.hello, (method, params, flight) =>
      this.hooks.onRequest(this, method, params, flight),
    );
    return this.setUp('initialize', this.hello);
  }

  private send(method: string, params: Node, flight: Flight & { seconds: number }): Promise<Node> {
    if (this.stateless || !isStateless(params))
      return (this.stateless ?? this.peer).request(method, params, flight);
    // A stateless client asks for logs in each request, where this server expects to be told once.
    const level = metaOf(params)[META.logLevel];
    if (level !== undefined && level !== this.logLevel && this.offers('logging')) {
      this.logLevel = level;
      this.setUp('logging/setLevel', { level }).catch(() => undefined);
    }
    return this.peer.request(method, withoutMeta(params, REQUEST_ENVELOPE), flight);
  }

  /** The handshake is tried first, since some older servers exit on any other first request. */
  private async greetStateless(refusal: RpcError): Promise<Node> {
    if (refusal.code === RPC_CODES.timeout) throw refusal;
    return this.discover().catch(() => Promise.reject(refusal));
  }

  private end(problem: string, short: string): void {
    if (this.problem !== undefined) return;
    this.problem = problem;
    this.stateless?.stop();
    this.peer.close(short);
    this.hooks.onEnd(this);
  }
}
