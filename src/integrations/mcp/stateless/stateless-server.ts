import { setTimeout } from 'node:timers/promises';
import { isRecord } from '../../../util/index.ts';
import { type Node, nodeAt, ShapeError } from '../../message-formats/index.ts';
import { likeGiven } from '../exact-fields.ts';
import { META, metaOf, withMeta, withoutMeta } from '../rpc/protocol.ts';
import type { Flight, Peer } from '../rpc/connection.ts';
import { RPC_CODES, RpcError } from '../rpc/errors.ts';
import { CARRIES_QUESTIONS, isStateless, LIST_CHANGES, STATELESS_VERSION } from './envelope.ts';

type TimedFlight = Flight & { seconds: number };

const MOST_ROUNDS = 10;
const DAY = 86_400;
const PAUSE_BEFORE_LISTENING_AGAIN = 5000;

/** A result as an earlier revision has it. Any other type, such as `task`, says how to read it, and so stays. */
function withoutEnvelope(result: Node): Node {
  const { resultType, ...rest } = result;
  return withoutMeta(resultType === 'complete' ? likeGiven(result, rest) : result, [META.serverInfo]);
}

/** Makes a server that has no handshake look like one that has. */
export class StatelessServer {
  private readonly envelope: Node;
  private readonly subscribed = new Set<unknown>();
  private listening = new AbortController();

  constructor(
    private readonly peer: Peer,
    private readonly hello: Node,
    private readonly askClient: (method: string, params: Node, flight: Flight) => Promise<Node>,
  ) {
    this.envelope = {
      [META.version]: STATELESS_VERSION,
      [META.capabilities]: hello.capabilities ?? {},
      [META.clientInfo]: hello.clientInfo,
    };
  }

  async request(method: string, params: Node, flight: TimedFlight): Promise<Node> {
    switch (method) {
      case 'initialize': {
        const found = await this.peer.request('server/discover', withMeta({}, this.envelope), flight);
        const { supportedVersions: _versions, ttlMs: _ttl, cacheScope: _scope, ...rest } = found;
        return {
          ...withoutEnvelope(rest),
          protocolVersion: this.hello.protocolVersion,
          serverInfo: metaOf(found)[META.serverInfo],
        };
      }
      case 'logging/setLevel':
        this.envelope[META.logLevel] = params.level;
        return {};
      case 'resources/subscribe':
      case 'resources/unsubscribe':
        this.subscribed[method === 'resources/subscribe' ? 'add' : 'delete'](params.uri);
        void this.listen();
        return {};
      case 'subscriptions/listen':
        await this.keepListening(params, flight);
        return {};
      default:
        return this.requestWithInput(method, params, flight);
    }
  }

  /** Such a server tells of changes only on a request that stays open. */
  async listen(): Promise<void> {
    this.stop();
    this.listening = new AbortController();
    const changes = Object.fromEntries([...LIST_CHANGES.values()].map((field) => [field, true]));
    const notifications = { ...changes, resourceSubscriptions: [...this.subscribed] };
    await this.keepListening({ notifications }, { signal: this.listening.signal });
  }

  stop(): void {
    this.listening.abort();
  }

  /** A stateless client's own envelope is kept, since its capabilities may differ from one request to the next. */
  private withEnvelope(params: Node): Node {
    return isStateless(params) ? params : withMeta(params, this.envelope);
  }

  private async keepListening(params: Node, flight: Flight): Promise<void> {
    while (flight.signal?.aborted === false) {
      const outcome = await this.peer
        .request('subscriptions/listen', this.withEnvelope(params), { ...flight, seconds: DAY })
        .catch((error) => error);
      if (outcome?.code === RPC_CODES.methodNotFound) return;
      await setTimeout(PAUSE_BEFORE_LISTENING_AGAIN, undefined, { ref: false });
    }
  }

  /** It asks the client by answering "input required", and is then sent the same request with the answers. */
  private async requestWithInput(method: string, params: Node, flight: TimedFlight): Promise<Node> {
    let added: Node = {};
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const result = await this.peer.request(method, this.withEnvelope({ ...params, ...added }), flight);
      // A stateless client answers an extension's questions by itself, in a request of its own.
      const isClientsOwn = isStateless(params) && !CARRIES_QUESTIONS.test(method);
      if (result.resultType !== 'input_required' || isClientsOwn) return withoutEnvelope(result);
      const questions = result.inputRequests ? nodeAt(result, 'inputRequests') : {};
      const answers: [string, Node][] = [];
      for (const [key, question] of Object.entries(questions)) {
        // The key is the server's text, and this error reaches the model uninspected.
        if (!isRecord(question)) throw new ShapeError('one of "inputRequests" is not an object');
        const asked = isRecord(question.params) ? question.params : {};
        answers.push([key, await this.askClient(String(question.method), asked, { signal: flight.signal })]);
      }
      added = {
        requestState: result.requestState,
        ...(answers.length > 0 && { inputResponses: Object.fromEntries(answers) }),
      };
    }
    throw new RpcError(
      RPC_CODES.internal,
      `A server asked for more input ${MOST_ROUNDS} times in one request.`,
    );
  }
}
