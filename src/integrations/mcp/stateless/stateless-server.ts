import { setTimeout } from 'node:timers/promises';
import { isRecord, restoreExactNumbers } from '../../../util/index.ts';
import { asNode, type JsonNode, nodeAt, ShapeError } from '../../message-formats/index.ts';
import type { RequestContext, RequestHandler, RpcConnection } from '../rpc/connection.ts';
import { RPC_CODES, RpcError } from '../rpc/errors.ts';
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
  return withoutMeta(resultType === 'complete' ? restoreExactNumbers(result, rest) : result, [
    META.serverInfo,
  ]);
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

  async request(method: string, params: JsonNode, context: RequestContext): Promise<JsonNode> {
    switch (method) {
      case 'initialize':
        return this.discover(params, context);
      case 'logging/setLevel':
        this.requestMeta[META.logLevel] = params.level;
        return {};
      case 'resources/subscribe':
      case 'resources/unsubscribe':
        this.subscribedUris[method === 'resources/subscribe' ? 'add' : 'delete'](params.uri);
        void this.listenForChanges();
        return {};
      case 'subscriptions/listen':
        await this.keepListening(params, context);
        return {};
      default:
        return this.requestInRounds(method, params, context);
    }
  }

  /** A stateless server reports changes only on a request that stays open. */
  async listenForChanges(): Promise<void> {
    this.stopListening();
    this.listening = new AbortController();
    const lists = Object.fromEntries([...LIST_CHANGES.values()].map((field) => [field, true]));
    const notifications = { ...lists, resourceSubscriptions: [...this.subscribedUris] };
    await this.keepListening({ notifications }, { signal: this.listening.signal });
  }

  stopListening(): void {
    this.listening.abort();
  }

  /** A stateless client's own `_meta` is kept, since its capabilities may differ from one request to the next. */
  private send(method: string, params: JsonNode, context: RequestContext): Promise<JsonNode> {
    return this.connection.request(
      method,
      isStateless(params) ? params : withMeta(params, this.requestMeta),
      context,
    );
  }

  private async discover(
    { protocolVersion, capabilities, clientInfo }: JsonNode,
    context: RequestContext,
  ): Promise<JsonNode> {
    Object.assign(this.requestMeta, {
      [META.capabilities]: capabilities ?? {},
      [META.clientInfo]: clientInfo,
    });
    const result = await this.send('server/discover', {}, context);
    const { supportedVersions: _versions, ttlMs: _ttl, cacheScope: _scope, ...rest } = result;
    return { ...toHandshakeResult(rest), protocolVersion, serverInfo: metaOf(result)[META.serverInfo] };
  }

  private async keepListening(params: JsonNode, context: RequestContext): Promise<void> {
    const longLived = { ...context, timeoutSeconds: LISTEN_TIMEOUT_SECONDS };
    while (context.signal?.aborted === false) {
      const outcome = await this.send('subscriptions/listen', params, longLived).catch((error) => error);
      if (outcome?.code === RPC_CODES.methodNotFound) return;
      await setTimeout(LISTEN_RETRY_MS, undefined, { ref: false });
    }
  }

  /** The server asks the client by answering `input_required`, and then gets the same request with the answers. */
  private async requestInRounds(
    method: string,
    params: JsonNode,
    context: RequestContext,
  ): Promise<JsonNode> {
    // A stateless client answers an extension's questions itself, in a separate request.
    const isLeftToClient = isStateless(params) && !MULTI_ROUND_METHODS.includes(method);
    let added: JsonNode = {};
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const result = await this.send(method, { ...params, ...added }, context);
      if (result.resultType !== 'input_required' || isLeftToClient) return toHandshakeResult(result);
      const answers: [string, JsonNode][] = [];
      for (const [key, question] of Object.entries(
        result.inputRequests ? nodeAt(result, 'inputRequests') : {},
      )) {
        // The message leaves out the key, which is the server's text and would reach the model uninspected.
        if (!isRecord(question)) throw new ShapeError('one of "inputRequests" is not an object');
        const asked = asNode(question.params);
        answers.push([key, await this.askClient(String(question.method), asked, { signal: context.signal })]);
      }
      added = { requestState: result.requestState };
      if (answers.length > 0) added.inputResponses = Object.fromEntries(answers);
    }
    throw new RpcError(
      RPC_CODES.internal,
      `A server asked for more input ${MAX_ROUNDS} times in one request.`,
    );
  }
}
