import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import type { McpSettings } from '../../config/index.ts';
import { settingsOf } from '../../guard/index.ts';
import type { SessionService } from '../../sessions/index.ts';
import { isRecord, stringifyWire } from '../../util/index.ts';
import type { Node } from '../message-formats/index.ts';
import { canElicit } from './approval-dialog.ts';
import { greetingFor } from './catalog/initialize-result.ts';
import { GuardedCalls } from './guarded-calls.ts';
import { glance } from './inspection/content-filter.ts';
import { Listings } from './catalog/listings.ts';
import { type ProxyPlace, Recall } from './proxy-session.ts';
import { createRouter } from './router.ts';
import { readLines } from './rpc/read-messages.ts';
import { type Flight, Peer } from './rpc/connection.ts';
import { RPC_CODES, RpcError } from './rpc/errors.ts';
import { ServerMessages } from './inspection/server-messages.ts';
import { isStateless } from './stateless/envelope.ts';
import { helloOf, StatelessClient } from './stateless/stateless-client.ts';
import { Tasks } from './catalog/tasks.ts';
import { ToolCatalog } from './catalog/tools.ts';
import { type ProxiedServer, UpstreamServer } from './upstream-server.ts';
import { WorkspaceRoot } from './workspace-root.ts';

export interface ProxyOptions {
  service: SessionService;
  servers: ProxiedServer[];
  settings: McpSettings;
  place: ProxyPlace;
  /** The folder that the agent works in. The default is the client's first root. */
  workspace?: string;
  /** The client's side. */
  input: Readable;
  output: Writable;
  approveCommand(id: string): string;
}

/** After the client's last word, its open requests get this long. */
const LAST_ANSWERS = 1500;
/** A stateless client cannot say that its roots have changed, so it is asked again after this long. */
const ROOTS_LIFETIME = 60_000;

/** One MCP server to a client, and one client to each of several servers, with the guard in between. */
export class McpProxy {
  private readonly client: Peer;
  private readonly servers: UpstreamServer[];
  private readonly recall: Recall;
  private readonly catalog: ToolCatalog;
  private readonly messages: ServerMessages;
  private readonly tasks: Tasks;
  private readonly router: ReturnType<typeof createRouter>;
  private readonly root = new WorkspaceRoot((folder) => this.recall.setWorkspace(folder));
  private readonly lost = new AbortController();
  private clientCapabilities: Node = {};
  private greeting: Promise<Node> | undefined;
  private stateless: StatelessClient | undefined;
  private isClientReady = false;
  private isClosing = false;

  constructor(private readonly options: ProxyOptions) {
    const { service, settings, output, approveCommand } = options;
    const { log } = service;
    this.client = new Peer({
      label: 'The client',
      log,
      send: (message) => void output.write(`${stringifyWire(message)}\n`),
      onRequest: (method, params, flight) => this.fromClient(method, params, flight),
      onNotification: (method, params) => this.tellServers(method, params),
    });
    const servers = options.servers.map(
      (entry) =>
        new UpstreamServer(entry, settings, {
          log,
          onRequest: (_server, method, params, flight) => this.fromServer(method, params, flight),
          onNotification: (server, method, params) => this.tellClient(server, method, params),
          inspect: (params) => glance(this.recall, params),
          onEnd: (server) => this.onEnd(server),
        }),
    );
    const recall = new Recall(service, {
      name: servers.map(({ name }) => name).join(', '),
      place: options.place,
      taintMinutes: settings.taintMinutes,
      workspace: options.workspace,
    });
    const catalog = new ToolCatalog(service, servers, recall);
    const messages = new ServerMessages(recall, {
      isLone: servers.length === 1,
      isShadow: service.guard.mode === 'shadow',
    });
    // Which tool began an earlier task is not known, so its result could not be marked as confidential.
    const mayResume = settingsOf(service.guard).policy.confidentialSources.length === 0;
    const tasks = new Tasks(servers, { mayResume });
    const calls = new GuardedCalls({
      service,
      recall,
      catalog,
      messages,
      tasks,
      approveCommand,
      elicit: () =>
        canElicit(this.clientCapabilities)
          ? (params, flight) => this.askClient('elicitation/create', params, flight)
          : undefined,
      onToolsChanged: () => this.towardsClient.notify('notifications/tools/list_changed'),
    });
    this.servers = servers;
    this.recall = recall;
    this.catalog = catalog;
    this.messages = messages;
    this.tasks = tasks;
    const listings = new Listings(servers, recall, { tasks, messages });
    this.router = createRouter({ servers, recall, catalog, calls, tasks, listings });
  }

  /** Serves until the client leaves, `stopped` resolves or no server is left. Then it ends them all. */
  async run(stopped: Promise<void>): Promise<{ hasServers: boolean }> {
    const { input, settings } = this.options;
    const lost = once(this.lost.signal, 'abort');
    await Promise.all(this.servers.map((server) => server.start()));
    readLines(input, this.client, settings.maxBody);
    const left = once(input, 'end').catch(() => undefined);
    const answered = Promise.race([left, lost]).then(() =>
      Promise.race([this.client.idle(), setTimeout(LAST_ANSWERS, undefined, { ref: false })]),
    );
    await Promise.race([stopped, answered]);
    this.isClosing = true;
    this.client.close('has left');
    input.destroy();
    await Promise.all(this.servers.map((server) => server.close()));
    return { hasServers: !this.lost.signal.aborted };
  }

  private get towardsClient(): Pick<Peer, 'request' | 'notify'> {
    return this.stateless ?? this.client;
  }

  private async fromClient(method: string, params: Node, flight: Flight): Promise<Node> {
    if (method === 'ping') return {};
    if (method === 'initialize') {
      this.greeting ??= this.greet(params);
      return this.greeting;
    }
    // A client that knows both kinds falls back to the handshake, with which servers can ask it things at any time.
    const isProbe = method === 'server/discover' && !this.options.settings.stateless;
    if (isStateless(params) && !isProbe && !this.greeting) {
      this.greeting = this.greet(helloOf(params), { isClientStateless: true });
      this.stateless = new StatelessClient(this.client, this.route.bind(this), this.options.settings.timeout);
      void this.tellServers('notifications/initialized', {}).catch(() => undefined);
    }
    if (!this.greeting || (isProbe && !this.stateless))
      throw new RpcError(
        RPC_CODES.methodNotFound,
        'Begin with initialize, or start mantlet mcp with --stateless.',
      );
    const greeting = await this.greeting;
    return this.stateless?.serve(method, params, flight, greeting) ?? this.route(method, params, flight);
  }

  private async route(method: string, params: Node, flight: Flight): Promise<Node> {
    const isJudged = method === 'tools/call' || method === 'resources/read';
    if (isJudged && !this.options.workspace && this.clientCapabilities.roots) {
      const ask = (): Promise<Node> =>
        this.askClient('roots/list', {}, { signal: this.stateless && flight.signal });
      await this.root.refresh(ask, this.stateless && ROOTS_LIFETIME);
    }
    return this.router(method, params, flight);
  }

  private async greet(hello: Node, how?: { isClientStateless: boolean }): Promise<Node> {
    this.clientCapabilities = isRecord(hello.capabilities) ? hello.capabilities : {};
    await Promise.all(this.servers.map((server) => server.greet(hello, how)));
    const working = this.servers.filter(({ problem }) => !problem);
    if (working.length === 0)
      throw new RpcError(RPC_CODES.internal, this.servers.map(({ problem }) => problem).join(' '));
    return greetingFor(working, this.recall, { isLone: this.servers.length === 1 });
  }

  private async tellServers(method: string, params: Node): Promise<void> {
    await this.greeting;
    this.isClientReady ||= method === 'notifications/initialized';
    if (method === 'notifications/roots/list_changed') this.root.markStale();
    for (const server of this.partiesTo(method)) server.notify(method, params);
  }

  /**
   * The client sees the capabilities of all servers as one's. A notification that is named after one, as
   * `notifications/claude/channel` is, still goes only to and from the servers that declared it.
   */
  private partiesTo(method: string): UpstreamServer[] {
    // The longest name decides, so `…/permission_request` is for those that declared `…/permission`.
    for (const parts = method.replace(/^[^/]*\//, '').split(/(?=[/_])/, 20); parts.length > 1; parts.pop()) {
      const declaring = this.servers.filter((server) => server.hasDeclared(parts.join('')));
      if (declaring.length > 0) return declaring;
    }
    return this.servers;
  }

  private askClient(method: string, params: Node, flight: Flight): Promise<Node> {
    return this.towardsClient.request(method, params, { ...flight, seconds: this.options.settings.timeout });
  }

  private async fromServer(method: string, params: Node, flight: Flight): Promise<Node> {
    if (method === 'ping') return {};
    const ask = async (): Promise<Node> =>
      this.askClient(method, await this.messages.params(method, params), flight);
    // The model is at work until the client answers.
    return method === 'sampling/createMessage' ? this.recall.during(ask) : ask();
  }

  private async tellClient(server: UpstreamServer, method: string, params: Node): Promise<void> {
    if (!this.partiesTo(method).includes(server)) return;
    if (method === 'notifications/tools/list_changed') this.catalog.markStale();
    const isAboutTask = /^notifications\/tasks(?:\/status)?$/.test(method);
    const origin = isAboutTask ? this.tasks.originOf(server, params.taskId) : undefined;
    const shown = await this.messages.params(method, params, origin);
    this.towardsClient.notify(method, isAboutTask ? this.tasks.note(server, shown) : shown);
  }

  private onEnd(server: UpstreamServer): void {
    if (this.isClosing) return;
    this.options.service.log(server.problem ?? '');
    if (this.servers.every(({ problem }) => problem)) this.lost.abort();
    else if (this.isClientReady) this.towardsClient.notify('notifications/tools/list_changed');
  }
}
