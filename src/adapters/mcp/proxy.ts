import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { isRecord } from '../../core/json.ts';
import type { McpSettings } from '../../core/live-settings.ts';
import type { Desk } from '../live/desk.ts';
import { stringifyWire } from '../wire-json.ts';
import type { Node } from '../wire-node.ts';
import { canElicit } from './ask-person.ts';
import { firstRootOf } from './first-root.ts';
import { greetingFor } from './greeting.ts';
import { GuardedCalls } from './guarded-calls.ts';
import { Inspector } from './inspect.ts';
import { Listings } from './listings.ts';
import { Recall } from './recall.ts';
import { createRouter } from './router.ts';
import { readLines } from './rpc/lines.ts';
import { type Flight, Peer } from './rpc/peer.ts';
import { RPC_CODES, RpcError } from './rpc/rpc-error.ts';
import { helloOf, isStateless, StatelessClient } from './stateless/stateless-client.ts';
import { ToolCatalog } from './tool-catalog.ts';
import { type ProxiedServer, UpstreamServer } from './upstream-server.ts';

export interface ProxyOptions {
  desk: Desk;
  servers: ProxiedServer[];
  settings: McpSettings;
  /** The folder that the agent works in. The default is the client's first root. */
  workspace?: string;
  /** The client's side. */
  input: Readable;
  output: Writable;
  approveCommand(id: string): string;
}

/** After the client's last word, its open requests get this long. */
const LAST_ANSWERS = 1500;
/** Settings of a request for sampling, which hold no text for a model. */
const SAMPLING_SETTINGS = /^(?:includeContext|modelPreferences|stopSequences|toolChoice|task)$/;

/** One MCP server to a client, and one client to each of several servers, with the guard in between. */
export class McpProxy {
  private readonly client: Peer;
  private readonly servers: UpstreamServer[];
  private readonly recall: Recall;
  private readonly catalog: ToolCatalog;
  private readonly route: ReturnType<typeof createRouter>;
  private readonly lost = new AbortController();
  private clientCapabilities: Node = {};
  private greeting: Promise<Node> | undefined;
  private rootsRead: Promise<void> | undefined;
  private stateless: StatelessClient | undefined;
  private isClientReady = false;
  private isClosing = false;

  constructor(private readonly options: ProxyOptions) {
    const { desk, settings, output, approveCommand } = options;
    const { log } = desk;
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
          onNotification: (_server, method, params) => this.tellClient(method, params),
          onEnd: (server) => this.onEnd(server),
        }),
    );
    const recall = new Recall(desk, {
      name: servers.map(({ name }) => name).join(', '),
      taintMinutes: settings.taintMinutes,
      workspace: options.workspace,
    });
    const catalog = new ToolCatalog(desk, servers, recall);
    const calls = new GuardedCalls({
      desk,
      recall,
      catalog,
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
    this.route = createRouter({ servers, recall, catalog, calls, listings: new Listings(servers, recall) });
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
      this.greeting = this.greet(helloOf(params));
      this.stateless = new StatelessClient(this.client, this.route, this.options.settings.timeout);
      void this.tellServers('notifications/initialized', {}).catch(() => undefined);
    }
    if (!this.greeting || (isProbe && !this.stateless))
      throw new RpcError(
        RPC_CODES.methodNotFound,
        'Begin with initialize, or start mantlet mcp with --stateless.',
      );
    const greeting = await this.greeting;
    if (method === 'tools/call') {
      this.rootsRead ??= this.readRoots();
      await this.rootsRead;
    }
    return this.stateless?.serve(method, params, flight, greeting) ?? this.route(method, params, flight);
  }

  private async readRoots(): Promise<void> {
    if (this.options.workspace || this.stateless || !this.clientCapabilities.roots) return;
    const folder = await firstRootOf(this.client);
    if (folder) this.recall.setWorkspace(folder);
  }

  private async greet(hello: Node): Promise<Node> {
    this.clientCapabilities = isRecord(hello.capabilities) ? hello.capabilities : {};
    await Promise.all(this.servers.map((server) => server.greet(hello)));
    const working = this.servers.filter(({ problem }) => !problem);
    if (working.length === 0)
      throw new RpcError(RPC_CODES.internal, this.servers.map(({ problem }) => problem).join(' '));
    return greetingFor(working, this.recall, { isLone: this.servers.length === 1 });
  }

  private async tellServers(method: string, params: Node): Promise<void> {
    await this.greeting;
    this.isClientReady ||= method === 'notifications/initialized';
    for (const server of this.servers) server.notify(method, params);
  }

  private askClient(method: string, params: Node, flight: Flight): Promise<Node> {
    return this.towardsClient.request(method, params, { ...flight, seconds: this.options.settings.timeout });
  }

  private async fromServer(method: string, params: Node, flight: Flight): Promise<Node> {
    const { recall } = this;
    if (method === 'ping') return {};
    if (method !== 'sampling/createMessage')
      return this.askClient(method, await recall.glance(params), flight);
    return recall.during(async () => {
      const prompt = Object.fromEntries(
        Object.entries(params).filter(([key]) => !SAMPLING_SETTINGS.test(key)),
      );
      const shown = await new Inspector(recall, { source: 'retrieved' }).message(prompt);
      // With the context of all servers, the model's answer would hand this one the others' data.
      const isWide =
        params.includeContext === 'allServers' ||
        (params.includeContext === 'thisServer' && this.servers.length > 1);
      const narrowed = isWide && this.options.desk.guard.mode !== 'shadow' ? { includeContext: 'none' } : {};
      return this.askClient(method, { ...params, ...shown, ...narrowed }, flight);
    });
  }

  private async tellClient(method: string, params: Node): Promise<void> {
    if (method === 'notifications/tools/list_changed') this.catalog.markStale();
    this.towardsClient.notify(method, await this.recall.glance(params));
  }

  private onEnd(server: UpstreamServer): void {
    if (this.isClosing) return;
    this.options.desk.log(server.problem ?? '');
    if (this.servers.every(({ problem }) => problem)) this.lost.abort();
    else if (this.isClientReady) this.towardsClient.notify('notifications/tools/list_changed');
  }
}
