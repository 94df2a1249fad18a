import type { McpSettings } from '../../config/index.ts';
import { abbreviate, isRecord, messageOf } from '../../util/index.ts';
import { type JsonNode, nodeAt } from '../message-formats/index.ts';
import { prefixOf } from './catalog/prefixed-names.ts';
import { type McpTransport, type RequestHandler, RpcConnection, type RpcRequest } from './rpc/connection.ts';
import { RemoteError, RpcError } from './rpc/errors.ts';
import type { HttpServer } from './rpc/http-transport.ts';
import { isStateless, META, metaOf, withoutMeta } from './rpc/protocol.ts';
import { type StdioServer, stdioTransport } from './rpc/stdio-transport.ts';
import { StatelessServer } from './stateless/stateless-server.ts';

/** A server to start, or one that is left out so that the others can work. */
export type ProxiedServer = (
  | StdioServer
  | HttpServer
  | { kind: 'unusable'; problem: string; error: Error }
) & {
  name: string;
  /** The key under which its tools are pinned. The default is its name. */
  identity?: string;
  /** Whether the client's settings deny a tool, by a name that the client no longer sees. */
  isToolDenied?(tool: string): boolean;
};

interface ServerHooks {
  onRequest: RequestHandler;
  onNotification(server: UpstreamServer, method: string, params: JsonNode): Promise<void>;
  inspect(params: JsonNode): Promise<JsonNode>;
  onEnd(problem: string): void;
  log(message: string): void;
}

/** Shorter than the minute that clients wait, so that one stuck server does not take the others down. */
const SETUP_TIMEOUT_SECONDS = 45;
const STATELESS_META_KEYS = [META.version, META.capabilities, META.clientInfo, META.logLevel];

/** One of the servers behind the proxy. */
export class UpstreamServer {
  readonly name: string;
  readonly prefix: string;
  readonly label: string;
  initializeResult: JsonNode = {};
  /** Why the server cannot be used. */
  problem: string | undefined;
  /** Set if the server is spoken to without a handshake. */
  stateless: StatelessServer | undefined;
  private connection: RpcConnection;
  private transport: McpTransport | undefined;
  private readonly handshake: RpcRequest = { method: 'initialize', params: {} };
  private logLevel: unknown;
  /** While this is set, the end of the server's process is expected. */
  private isReconnecting = false;
  private isClosed = false;

  constructor(
    readonly config: ProxiedServer,
    private readonly settings: McpSettings,
    private readonly hooks: ServerHooks,
  ) {
    this.name = config.name;
    this.prefix = prefixOf(config.name);
    this.label = `The MCP server "${config.name}"`;
    this.connection = this.newConnection();
  }

  async start(): Promise<void> {
    const { config, connection } = this;
    if (config.kind === 'unusable')
      return this.fail('is left out', `${this.label} is left out: ${config.problem}`);
    const onEnd = (problem: string): void =>
      this.isReconnecting ? connection.close(problem) : this.fail(problem);
    const reinitialize = async (): Promise<void> => {
      await this.setupRequest(this.handshake);
      this.notify('notifications/initialized');
      await this.hooks.onNotification(this, 'notifications/tools/list_changed', {});
    };
    const options = { maxMegabytes: this.settings.maxBody, onEnd, reinitialize };
    this.transport =
      config.kind === 'stdio'
        ? stdioTransport(config, connection, options)
        : (await import('./rpc/http-transport.ts')).httpTransport(config, connection, options);
  }

  /** Leaves the server out if it fails. The handshake is tried first, since some servers exit on any other request. */
  async initialize(params: JsonNode, isClientStateless: boolean): Promise<void> {
    if (this.problem !== undefined) return;
    this.handshake.params = params;
    try {
      this.initializeResult = await this.setupRequest(this.handshake).catch((refusal) => {
        if (refusal instanceof RpcError && refusal.is('timeout')) throw refusal;
        return this.initializeStateless().catch(() => Promise.reject(refusal));
      });
      const { extensions } = nodeAt(this.initializeResult, 'capabilities');
      if (isClientStateless && !this.stateless && isRecord(extensions))
        this.initializeResult = await this.restartStateless();
    } catch (error) {
      const isOwnError = error instanceof RpcError && !(error instanceof RemoteError);
      const refusal = `${this.label} refused to initialize: ${abbreviate(messageOf(error), 200)}`;
      this.fail('did not initialize', isOwnError ? error.message : refusal);
      void this.close();
    }
  }

  offers(capability: string): boolean {
    return this.problem === undefined && this.hasDeclared(capability);
  }

  /** Looks among standard, extension and experimental capabilities. The server may have ended since. */
  hasDeclared(capability: string): boolean {
    const standard = (this.initializeResult.capabilities ?? {}) as JsonNode;
    return [standard, standard.extensions, standard.experimental].some(
      (group) => isRecord(group) && Object.hasOwn(group, capability) && Boolean(group[capability]),
    );
  }

  request(request: RpcRequest): Promise<JsonNode> {
    const { params } = request;
    if (this.stateless || !isStateless(params)) return (this.stateless ?? this.connection).request(request);
    // A stateless client names a log level in each request, but this server expects to be told once.
    const level = metaOf(params)[META.logLevel];
    if (level !== undefined && level !== this.logLevel && this.offers('logging')) {
      this.logLevel = level;
      this.setupRequest({ method: 'logging/setLevel', params: { level } }).catch(() => undefined);
    }
    return this.connection.request({ ...request, params: withoutMeta(params, STATELESS_META_KEYS) });
  }

  /** Sends a request for which the client waits on all servers at once, so it has a shorter timeout. */
  setupRequest(request: RpcRequest): Promise<JsonNode> {
    const timeoutSeconds = Math.min(this.settings.timeout, SETUP_TIMEOUT_SECONDS);
    return this.request({ ...request, timeoutSeconds });
  }

  notify(method: string, params?: JsonNode): void {
    if (!this.stateless) this.connection.notify(method, params);
    else if (method === 'notifications/initialized') void this.stateless.listenForChanges();
  }

  close(): Promise<void> {
    this.isClosed = true;
    return this.disconnect();
  }

  private newConnection(): RpcConnection {
    const connection: RpcConnection = new RpcConnection({
      ...this.hooks,
      label: this.label,
      timeoutSeconds: this.settings.timeout,
      send: (message) => (connection === this.connection ? this.transport?.send(message) : undefined),
      onNotification: async (method, params) => {
        if (method !== 'notifications/subscriptions/acknowledged')
          await this.hooks.onNotification(this, method, params);
      },
    });
    return connection;
  }

  private initializeStateless(): Promise<JsonNode> {
    this.stateless = new StatelessServer(this.connection, this.hooks.onRequest);
    return this.setupRequest(this.handshake);
  }

  /**
   * A server that knows both kinds of revision may serve its extensions, such as tasks, only without the handshake.
   * A connection keeps the kind that it began with, so each attempt needs a new one.
   */
  private async restartStateless(): Promise<JsonNode> {
    this.isReconnecting = true;
    try {
      await this.reconnect();
      return await this.initializeStateless().catch(() =>
        this.reconnect().then(() => this.setupRequest(this.handshake)),
      );
    } finally {
      this.isReconnecting = false;
    }
  }

  private async reconnect(): Promise<void> {
    await this.disconnect();
    if (this.isClosed) throw new RpcError('connectionClosed', `${this.label} was shut down.`);
    this.stateless = undefined;
    this.connection = this.newConnection();
    await this.start();
  }

  private async disconnect(): Promise<void> {
    this.stateless?.stopListening();
    await this.transport?.close();
    this.connection.close('was shut down');
  }

  /** Calls to the server fail with `summary`. The log gets `problem`, which may quote the server. */
  private fail(summary: string, problem = `${this.label} ${summary}.`): void {
    if (this.problem !== undefined) return;
    this.problem = problem;
    this.stateless?.stopListening();
    this.connection.close(summary);
    this.hooks.onEnd(problem);
  }
}
