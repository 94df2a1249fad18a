import { setTimeout } from 'node:timers/promises';
import { isRecord, recordOrEmpty, restoreExactNumbers } from '../../../util/index.ts';
import { type JsonNode, nodeAt, ShapeError } from '../../message-formats/index.ts';
import { type RequestHandler, type RpcConnection, type RpcRequest, withParams } from '../rpc/connection.ts';
import { RpcError } from '../rpc/errors.ts';
import {
  isStateless,
  LIST_CHANGES,
  META,
  MULTI_ROUND_METHODS,
  metaOf,
  STATELESS_VERSION,
  withMeta,
  withoutMeta,
} from '../rpc/protocol.ts';

const MAX_ROUNDS = 10;
const LISTEN_TIMEOUT_SECONDS = 86_400;
const LISTEN_RETRY_MS = 5000;

/** Removes the stateless revision's fields. A `resultType` such as `task` says how to read the result, so it stays. */
function toHandshakeResult(result: JsonNode): JsonNode {
  const { resultType, ...rest } = result;
  const untyped = resultType === 'complete' ? restoreExactNumbers(result, rest) : result;
  return withoutMeta(untyped, [META.serverInfo]);
}

/** Makes a stateless server look like one that uses the handshake. */
export class StatelessServer {
  /** What each request has in its `_meta`, in place of a handshake. */
  private readonly requestMeta: JsonNode = { [META.version]: STATELESS_VERSION };
  private readonly subscribedUris = new Set<unknown>();
  private listening = new AbortController();

  constructor(
    private readonly connection: RpcConnection,
    private readonly askClient: RequestHandler,
  ) {}

  async request(request: RpcRequest): Promise<JsonNode> {
    const { method, params } = request;
    switch (method) {
      case 'initialize':
        return this.discover(request);
      case 'logging/setLevel':
        this.requestMeta[META.logLevel] = params.level;
        return {};
      case 'resources/subscribe':
      case 'resources/unsubscribe':
        this.subscribedUris[method === 'resources/subscribe' ? 'add' : 'delete'](params.uri);
        void this.listenForChanges();
        return {};
      case 'subscriptions/listen':
        await this.keepListening(request);
        return {};
      default:
        return this.requestInRounds(request);
    }
  }

  /** A stateless server reports changes only on a request that stays open. */
  async listenForChanges(): Promise<void> {
    this.stopListening();
    this.listening = new AbortController();
    const { signal } = this.listening;
    const lists = Object.fromEntries([...LIST_CHANGES.values()].map((field) => [field, true]));
    const notifications = { ...lists, resourceSubscriptions: [...this.subscribedUris] };
    await this.keepListening({ method: 'subscriptions/listen', params: { notifications }, signal });
  }

  stopListening(): void {
    this.listening.abort();
  }

  /** A stateless client's own `_meta` is kept, since its capabilities may differ from one request to the next. */
  private send(request: RpcRequest): Promise<JsonNode> {
    const params = isStateless(request.params) ? request.params : withMeta(request.params, this.requestMeta);
    return this.connection.request({ ...request, params });
  }

  private async discover(request: RpcRequest): Promise<JsonNode> {
    const { protocolVersion, capabilities, clientInfo } = request.params;
    this.requestMeta[META.capabilities] = capabilities ?? {};
    this.requestMeta[META.clientInfo] = clientInfo;
    const result = await this.send({ ...request, method: 'server/discover', params: {} });
    const { supportedVersions: _versions, ttlMs: _ttl, cacheScope: _scope, ...rest } = result;
    return { ...toHandshakeResult(rest), protocolVersion, serverInfo: metaOf(result)[META.serverInfo] };
  }

  private async keepListening(request: RpcRequest): Promise<void> {
    const longLived = { ...request, timeoutSeconds: LISTEN_TIMEOUT_SECONDS };
    while (request.signal?.aborted === false) {
      const outcome = await this.send(longLived).catch((error) => error);
      if (outcome instanceof RpcError && outcome.is('methodNotFound')) return;
      await setTimeout(LISTEN_RETRY_MS, undefined, { ref: false });
    }
  }

  /** The server asks the client by answering `input_required`, and then gets the same request with the answers. */
  private async requestInRounds(request: RpcRequest): Promise<JsonNode> {
    const { method, params, signal } = request;
    // A stateless client answers an extension's questions itself, in a separate request.
    const isLeftToClient = isStateless(params) && !MULTI_ROUND_METHODS.includes(method);
    let added: JsonNode = {};
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const result = await this.send(withParams(request, added));
      if (result.resultType !== 'input_required' || isLeftToClient) return toHandshakeResult(result);
      const answers: [string, JsonNode][] = [];
      const questions = result.inputRequests ? nodeAt(result, 'inputRequests') : {};
      for (const [key, question] of Object.entries(questions)) {
        // The message leaves out the key, which is the server's text and would reach the model uninspected.
        if (!isRecord(question)) throw new ShapeError('one of "inputRequests" is not an object');
        const asked = { method: String(question.method), params: recordOrEmpty(question.params), signal };
        answers.push([key, await this.askClient(asked)]);
      }
      added = { requestState: result.requestState };
      if (answers.length > 0) added.inputResponses = Object.fromEntries(answers);
    }
    throw new RpcError('internal', `A server asked for more input ${MAX_ROUNDS} times in one request.`);
  }
}
