import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import type { McpSettings } from '../../config/index.ts';
import { settingsOf } from '../../guard/index.ts';
import type { SessionService } from '../../sessions/index.ts';
import { recordOrEmpty, stringifyExactJson } from '../../util/index.ts';
import type { JsonNode } from '../message-formats/index.ts';
import { ApprovalDialog, canShowForm } from './approval-dialog.ts';
import { mergeInitializeResults } from './catalog/initialize-result.ts';
import { TaskRegistry } from './catalog/tasks.ts';
import { ToolCatalog } from './catalog/tools.ts';
import { scanForClient } from './inspection/scan.ts';
import { inspectParams } from './inspection/server-messages.ts';
import { ProxySession, type ProxySessionOptions } from './proxy-session.ts';
import { createRequestRouter } from './router.ts';
import { type RequestHandler, RpcConnection, type RpcRequest } from './rpc/connection.ts';
import { RpcError } from './rpc/errors.ts';
import { GUARDED_METHODS, isStateless } from './rpc/protocol.ts';
import { receiveLines } from './rpc/read-messages.ts';
import { initializeParamsOf, StatelessClient } from './stateless/stateless-client.ts';
import { type ProxiedServer, UpstreamServer } from './upstream-server.ts';
import { WorkspaceRoot } from './workspace-root.ts';

interface McpProxyOptions extends ProxySessionOptions {
  service: SessionService;
  servers: ProxiedServer[];
  settings: McpSettings;
  /** The streams from and to the client. */
  input: Readable;
  output: Writable;
  approveCommand(id: string): string;
}

/** How long open requests may take after the client closes its input. */
const DRAIN_TIMEOUT_MS = 1500;
/** A stateless client cannot report that its roots have changed, so it is asked again after this long. */
const STATELESS_ROOTS_MAX_AGE_MS = 60_000;

/** Acts as one MCP server to a client, and as a client to each of several servers, with the guard in between. */
export class McpProxy {
  private readonly connection: RpcConnection;
  private readonly servers: UpstreamServer[];
  private readonly session: ProxySession;
  private readonly tools: ToolCatalog;
  private readonly tasks: TaskRegistry;
  private readonly router: RequestHandler;
  private readonly root: WorkspaceRoot;
  private readonly noServersLeft = new AbortController();
  private clientCapabilities: JsonNode = {};
  private initializeResult: Promise<JsonNode> | undefined;
  private stateless: StatelessClient | undefined;
  private isClientReady = false;
  private isClosing = false;

  constructor(private readonly options: McpProxyOptions) {
    const { service, settings, output, approveCommand } = options;
    const { log } = service;
    const names = options.servers.map(({ name }) => name);
    this.session = new ProxySession(service, names, { ...options, taintMinutes: settings.taintMinutes });
    this.root = new WorkspaceRoot(this.session);
    this.connection = new RpcConnection({
      label: 'The client',
      timeoutSeconds: settings.timeout,
      log,
      send: (message) => void output.write(`${stringifyExactJson(message)}\n`),
      onRequest: this.onClientRequest.bind(this),
      onNotification: this.onClientNotification.bind(this),
    });
    const hooks = {
      log,
      onRequest: this.onServerRequest.bind(this),
      onNotification: this.onServerNotification.bind(this),
      onEnd: this.onServerEnd.bind(this),
      inspect: (params: JsonNode) => scanForClient(this.session, params),
    };
    this.servers = options.servers.map((config) => new UpstreamServer(config, settings, hooks));
    this.tools = new ToolCatalog(this.session, this.servers);
    // The tool that began an earlier task is unknown, so its result could not be marked as confidential.
    const mayResume = () => settingsOf(service.guard).policy.confidentialSources.length === 0;
    this.tasks = new TaskRegistry(this.servers, mayResume);
    this.router = createRequestRouter(this.servers, {
      session: this.session,
      tools: this.tools,
      tasks: this.tasks,
      approveCommand,
      dialog: new ApprovalDialog(service.approvals, async (request) =>
        canShowForm(this.clientCapabilities) ? this.client.request(request) : {},
      ),
      onToolsChanged: () => this.client.notify('notifications/tools/list_changed'),
    });
  }

  /** Serves until the client leaves, `stopped` resolves or no server is left. Then it shuts all servers down. */
  async run(stopped: Promise<void>): Promise<{ hasServers: boolean }> {
    const { input, settings } = this.options;
    const serversEnded = once(this.noServersLeft.signal, 'abort');
    await Promise.all(this.servers.map((server) => server.start()));
    receiveLines(this.connection, input, settings.maxBody);
    const inputEnded = once(input, 'end').catch(() => undefined);
    const drained = Promise.race([inputEnded, serversEnded]).then(() =>
      Promise.race([this.connection.idle(), setTimeout(DRAIN_TIMEOUT_MS, undefined, { ref: false })]),
    );
    await Promise.race([stopped, drained]);
    this.isClosing = true;
    this.connection.close('has left');
    input.destroy();
    await Promise.all(this.servers.map((server) => server.close()));
    await this.session.close();
    return { hasServers: !this.noServersLeft.signal.aborted };
  }

  private get client(): Pick<RpcConnection, 'request' | 'notify'> {
    return this.stateless ?? this.connection;
  }

  private async onClientRequest(request: RpcRequest): Promise<JsonNode> {
    const { method, params } = request;
    const { settings } = this.options;
    if (method === 'ping') return {};
    if (method === 'initialize') {
      this.initializeResult ??= this.initialize(params, false);
      return this.initializeResult;
    }
    // Refusing a probe makes a client fall back to the handshake, with which servers can ask it things at any time.
    const isProbe = method === 'server/discover' && !settings.stateless;
    if (isStateless(params) && !isProbe && !this.initializeResult) {
      this.initializeResult = this.initialize(initializeParamsOf(params), true);
      this.stateless = new StatelessClient(this.connection, this.route.bind(this), settings.timeout);
      void this.onClientNotification('notifications/initialized', {}).catch(() => undefined);
    }
    if (!this.initializeResult || (isProbe && !this.stateless))
      throw new RpcError('methodNotFound', 'Begin with initialize, or start mantlet mcp with --stateless.');
    const initializeResult = await this.initializeResult;
    return this.stateless?.serve(request, initializeResult) ?? this.route(request);
  }

  private async initialize(params: JsonNode, isClientStateless: boolean): Promise<JsonNode> {
    this.clientCapabilities = recordOrEmpty(params.capabilities);
    await Promise.all(this.servers.map((server) => server.initialize(params, isClientStateless)));
    const working = this.servers.filter(({ problem }) => !problem);
    if (working.length > 0) return mergeInitializeResults(this.session, working);
    throw new RpcError('internal', this.servers.map(({ problem }) => problem).join(' '));
  }

  private async route(request: RpcRequest): Promise<JsonNode> {
    const usesRoots = !this.options.workspace && this.clientCapabilities.roots;
    if (usesRoots && GUARDED_METHODS.includes(request.method)) {
      const signal = this.stateless && request.signal;
      const listRoots = () => this.client.request({ method: 'roots/list', params: {}, signal });
      await this.root.refresh(listRoots, this.stateless && STATELESS_ROOTS_MAX_AGE_MS);
    }
    return this.router(request);
  }

  private async onClientNotification(method: string, params: JsonNode): Promise<void> {
    await this.initializeResult;
    this.isClientReady ||= method === 'notifications/initialized';
    if (method === 'notifications/roots/list_changed') this.root.markStale();
    for (const server of this.serversFor(method)) server.notify(method, params);
  }

  private async onServerRequest(request: RpcRequest): Promise<JsonNode> {
    const { method, params } = request;
    if (method === 'ping') return {};
    const ask = async () =>
      this.client.request({ ...request, params: await inspectParams(this.session, method, params) });
    // The model is working until the client answers.
    return method === 'sampling/createMessage' ? this.session.keepAliveDuring(ask) : ask();
  }

  private async onServerNotification(server: UpstreamServer, method: string, params: JsonNode) {
    if (!this.serversFor(method).includes(server)) return;
    if (method === 'notifications/tools/list_changed') this.tools.markStale();
    const isAboutTask = /^notifications\/tasks(?:\/status)?$/.test(method);
    const origin = isAboutTask ? this.tasks.originOf(server, params.taskId) : undefined;
    const shown = await inspectParams(this.session, method, params, origin);
    this.client.notify(method, isAboutTask ? this.tasks.record(server, shown) : shown);
  }

  private onServerEnd(problem: string): void {
    if (this.isClosing) return;
    this.options.service.log(problem);
    if (this.servers.every((server) => server.problem)) this.noServersLeft.abort();
    else if (this.isClientReady) this.client.notify('notifications/tools/list_changed');
  }

  /**
   * The servers that may send or receive a notification. One that is named after a capability, as
   * `notifications/claude/channel` is, concerns only the servers that declared that capability.
   */
  private serversFor(method: string): UpstreamServer[] {
    // The longest name decides, so `…/permission_request` is for the servers that declared `…/permission`.
    for (const parts = method.replace(/^[^/]*\//, '').split(/(?=[/_])/, 20); parts.length > 1; parts.pop()) {
      const declaring = this.servers.filter((server) => server.hasDeclared(parts.join('')));
      if (declaring.length > 0) return declaring;
    }
    return this.servers;
  }
}
