import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { isRecord, mergeWire } from '../../../util/index.ts';
import { type Node, nodeAt } from '../../message-formats/index.ts';
import { META, metaOf, withMeta } from '../rpc/protocol.ts';
import type { Flight, Id, Peer } from '../rpc/connection.ts';
import { RPC_CODES, RpcError } from '../rpc/errors.ts';
import { CARRIES_QUESTIONS, LAST_HANDSHAKE_VERSION, LIST_CHANGES, STATELESS_VERSION } from './envelope.ts';
import { Job } from './multi-round-request.ts';

const MAY_BE_CACHED = /\/(?:list|read|discover)$/;
const LOG_LEVELS: unknown[] = 'debug info notice warning error critical alert emergency'.split(' ');
/** The fields of `subscriptions/listen` that the proxy serves by itself, for servers of either kind. */
const OWN_FILTERS = [...LIST_CHANGES.values(), 'resourceSubscriptions'];

/** What such a client would have said in a handshake. */
export function helloOf(params: Node): Node {
  const meta = metaOf(params);
  if (meta[META.version] !== STATELESS_VERSION) {
    const data = { supported: [STATELESS_VERSION], requested: meta[META.version] };
    throw new RpcError(RPC_CODES.unsupportedVersion, 'Mantlet does not speak that revision of MCP.', data);
  }
  const clientInfo = meta[META.clientInfo] ?? { name: 'unknown', version: '0' };
  return { protocolVersion: LAST_HANDSHAKE_VERSION, capabilities: meta[META.capabilities] ?? {}, clientInfo };
}

/** Makes a client that has no handshake look like one that has. */
export class StatelessClient {
  private readonly jobs = new Map<string, Job>();
  private readonly subscriptions = new Map<Id, Node>();
  /** The level of logs that each open request has asked for. */
  private readonly logLevels = new Map<Flight, unknown>();

  constructor(
    private readonly peer: Peer,
    private readonly route: (method: string, params: Node, flight: Flight) => Promise<Node>,
    private readonly seconds: number,
  ) {}

  async serve(method: string, params: Node, flight: Flight, greeting: Node): Promise<Node> {
    const { protocolVersion: _version, serverInfo, ...offer } = greeting;
    const result: Node =
      method === 'server/discover'
        ? { ...offer, supportedVersions: [STATELESS_VERSION] }
        : await this.answer(method, params, flight).finally(() => this.logLevels.delete(flight));
    const typed = mergeWire({ resultType: 'complete' }, result);
    const caching =
      MAY_BE_CACHED.test(method) && typed.resultType === 'complete'
        ? { ttlMs: 0, cacheScope: 'private' }
        : {};
    return withMeta(mergeWire(typed, caching), { [META.serverInfo]: serverInfo });
  }

  /** It can be asked only in the answer to one of its own requests: the one with this signal, or else the latest. */
  request(method: string, params: Node, { signal }: Flight): Promise<Node> {
    const jobs = [...this.jobs.values()].filter(({ isDone }) => !isDone);
    const job = jobs.find((each) => each.signal === signal) ?? jobs.at(-1);
    return (
      job?.ask({ method, params }) ??
      Promise.reject(new RpcError(RPC_CODES.methodNotFound, 'This client can be asked only during a call.'))
    );
  }

  /** Logs and changes go out only where the client has asked for them. */
  notify(method: string, params: Node = {}): void {
    if (method === 'notifications/message') {
      const rank = LOG_LEVELS.indexOf(params.level);
      if ([...this.logLevels.values()].some((level) => LOG_LEVELS.indexOf(level) <= rank))
        this.peer.notify(method, params);
    } else if (method === 'notifications/resources/updated' || LIST_CHANGES.has(method))
      this.tellSubscribers(method, params);
    else this.peer.notify(method, params);
  }

  private tellSubscribers(method: string, params: Node): void {
    for (const [id, wanted] of this.subscriptions) {
      const uris = Array.isArray(wanted.resourceSubscriptions) ? wanted.resourceSubscriptions : [];
      const isWanted =
        method === 'notifications/resources/updated'
          ? uris.includes(params.uri)
          : wanted[LIST_CHANGES.get(method) ?? ''] === true;
      if (isWanted) this.peer.notify(method, withMeta(params, { [META.subscription]: id }));
    }
  }

  private async answer(method: string, params: Node, flight: Flight): Promise<Node> {
    const level = metaOf(params)[META.logLevel];
    if (level !== undefined) this.logLevels.set(flight, level);
    if (method === 'subscriptions/listen') return this.listen(params, flight);
    if (!CARRIES_QUESTIONS.test(method)) return this.route(method, params, flight);

    // A request that comes back with answers goes on where it stopped, so what runs is what was judged.
    const requestState = typeof params.requestState === 'string' ? params.requestState : randomUUID();
    if (params.requestState === undefined) {
      const job = new Job((own) => this.route(method, params, own), flight, this.seconds);
      job.signal.addEventListener('abort', () => this.jobs.delete(requestState));
      this.jobs.set(requestState, job);
    }
    const job = this.jobs.get(requestState);
    if (!job)
      throw new RpcError(
        RPC_CODES.invalidParams,
        'That request has ended. Send it again without requestState.',
      );
    const step = await job.advance(isRecord(params.inputResponses) ? params.inputResponses : {}, flight);
    return 'result' in step
      ? step.result
      : { resultType: 'input_required', inputRequests: step.questions, requestState };
  }

  private async listen(params: Node, { id = '', signal = AbortSignal.abort() }: Flight): Promise<Node> {
    const wanted = nodeAt(params, 'notifications');
    const uris = Array.isArray(wanted.resourceSubscriptions) ? wanted.resourceSubscriptions : [];
    this.peer.notify(
      'notifications/subscriptions/acknowledged',
      withMeta({ notifications: wanted }, { [META.subscription]: id }),
    );
    this.subscriptions.set(id, wanted);
    const others = Object.entries(wanted).filter(([field]) => !OWN_FILTERS.includes(field));
    const forServers = { ...params, notifications: Object.fromEntries(others) };
    if (others.length > 0)
      this.route('subscriptions/listen', forServers, { id, signal }).catch(() => undefined);
    await Promise.allSettled(uris.map((uri) => this.route('resources/subscribe', { uri }, {})));
    if (!signal.aborted) await once(signal, 'abort');
    this.subscriptions.delete(id);
    return {};
  }
}
