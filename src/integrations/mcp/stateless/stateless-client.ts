import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mergeExactJson } from '../../../util/index.ts';
import { type JsonNode, nodeAt } from '../../message-formats/index.ts';
import type { RequestHandler, RpcConnection, RpcRequest } from '../rpc/connection.ts';
import { RpcError } from '../rpc/errors.ts';
import {
  LAST_HANDSHAKE_VERSION,
  LIST_CHANGES,
  META,
  MULTI_ROUND_METHODS,
  metaOf,
  NO_CACHING,
  STATELESS_VERSION,
  withMeta,
} from '../rpc/protocol.ts';
import { MultiRoundRequest } from './multi-round-request.ts';

const CACHEABLE_METHOD = /\/(?:list|read|discover)$/;
const LOG_LEVELS: unknown[] = 'debug info notice warning error critical alert emergency'.split(' ');
/** The fields of `subscriptions/listen` that the proxy serves itself, whatever revision its servers speak. */
const OWN_FILTERS = [...LIST_CHANGES.values(), 'resourceSubscriptions'];

/** Builds the `initialize` parameters that a stateless client would have sent, from any of its requests. */
export function initializeParamsOf(params: JsonNode): JsonNode {
  const meta = metaOf(params);
  if (meta[META.version] !== STATELESS_VERSION) {
    const data = { supported: [STATELESS_VERSION], requested: meta[META.version] };
    throw new RpcError('unsupportedVersion', 'Mantlet does not support that revision of MCP.', data);
  }
  const clientInfo = meta[META.clientInfo] ?? { name: 'unknown', version: '0' };
  return { protocolVersion: LAST_HANDSHAKE_VERSION, capabilities: meta[META.capabilities] ?? {}, clientInfo };
}

const subscribedUris = ({ resourceSubscriptions: uris }: JsonNode): unknown[] =>
  Array.isArray(uris) ? uris : [];

/** Makes a stateless client look like one that uses the handshake. */
export class StatelessClient {
  private readonly requests = new Map<unknown, MultiRoundRequest>();
  private readonly subscriptions = new Map<unknown, JsonNode>();
  /** The log level that each open request has asked for. */
  private readonly logLevels = new Map<RpcRequest, unknown>();

  constructor(
    private readonly connection: RpcConnection,
    private readonly route: RequestHandler,
    private readonly timeoutSeconds: number,
  ) {}

  async serve(request: RpcRequest, initializeResult: JsonNode): Promise<JsonNode> {
    const { method } = request;
    const { protocolVersion: _version, serverInfo, ...offer } = initializeResult;
    const result: JsonNode =
      method === 'server/discover'
        ? { ...offer, supportedVersions: [STATELESS_VERSION] }
        : await this.handle(request).finally(() => this.logLevels.delete(request));
    const typed = mergeExactJson({ resultType: 'complete' }, result);
    const isCacheable = CACHEABLE_METHOD.test(method) && typed.resultType === 'complete';
    return withMeta(mergeExactJson(typed, isCacheable ? NO_CACHING : {}), { [META.serverInfo]: serverInfo });
  }

  /** The client can be asked only in the result of one of its requests: the one with this signal, or else the latest. */
  async request({ method, params, signal }: RpcRequest): Promise<JsonNode> {
    const running = [...this.requests.values()].filter(({ hasResult }) => !hasResult);
    const carrier = running.find((request) => request.signal === signal) ?? running.at(-1);
    if (!carrier) throw new RpcError('methodNotFound', 'This client can be asked only during a call.');
    return carrier.ask({ method, params });
  }

  /** Logs and changes are sent only if the client has asked for them. */
  notify(method: string, params: JsonNode = {}): void {
    const listFilter = LIST_CHANGES.get(method);
    if (listFilter || method === 'notifications/resources/updated') {
      for (const [id, filter] of this.subscriptions) {
        const isWanted = listFilter
          ? filter[listFilter] === true
          : subscribedUris(filter).includes(params.uri);
        if (isWanted) this.connection.notify(method, withMeta(params, { [META.subscription]: id }));
      }
    } else if (method !== 'notifications/message' || this.wantsLog(params.level))
      this.connection.notify(method, params);
  }

  private wantsLog(level: unknown): boolean {
    return [...this.logLevels.values()].some(
      (wanted) => LOG_LEVELS.indexOf(wanted) <= LOG_LEVELS.indexOf(level),
    );
  }

  private async handle(request: RpcRequest): Promise<JsonNode> {
    const { method, params } = request;
    const level = metaOf(params)[META.logLevel];
    if (level !== undefined) this.logLevels.set(request, level);
    if (method === 'subscriptions/listen') return this.listen(request);
    if (!MULTI_ROUND_METHODS.includes(method)) return this.route(request);

    // A request that comes back with answers continues where it stopped, so what runs is what the guard checked.
    const { requestState = randomUUID() } = params;
    if (params.requestState === undefined) {
      const started = new MultiRoundRequest(this.route, request, this.timeoutSeconds);
      started.signal.addEventListener('abort', () => this.requests.delete(requestState));
      this.requests.set(requestState, started);
    }
    const running = this.requests.get(requestState);
    if (running) return running.nextRound(requestState, request);
    throw new RpcError('invalidParams', 'That request has ended. Send it again without requestState.');
  }

  private async listen({ method, params, senderId, signal }: RpcRequest): Promise<JsonNode> {
    const filter = nodeAt(params, 'notifications');
    const acknowledgement = withMeta({ notifications: filter }, { [META.subscription]: senderId });
    this.connection.notify('notifications/subscriptions/acknowledged', acknowledgement);
    this.subscriptions.set(senderId, filter);
    const others = Object.entries(filter).filter(([field]) => !OWN_FILTERS.includes(field));
    const forServers = { ...params, notifications: Object.fromEntries(others) };
    if (others.length > 0)
      this.route({ method, params: forServers, senderId, signal }).catch(() => undefined);
    await Promise.allSettled(
      subscribedUris(filter).map((uri) => this.route({ method: 'resources/subscribe', params: { uri } })),
    );
    if (signal?.aborted === false) await once(signal, 'abort');
    this.subscriptions.delete(senderId);
    return {};
  }
}
