import { setTimeout } from 'node:timers/promises';
import { isRecord } from '../../../core/json.ts';
import { type Node, nodeAt } from '../../wire-node.ts';
import type { Flight, Peer } from '../rpc/peer.ts';
import { RPC_CODES, RpcError } from '../rpc/rpc-error.ts';
import { LIST_CHANGES, META, metaOf, STATELESS_VERSION, withMeta, withoutEnvelope } from './envelope.ts';

type TimedFlight = Flight & { seconds: number };

const MOST_ROUNDS = 10;
const DAY = 86_400;
const PAUSE_BEFORE_LISTENING_AGAIN = 5000;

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
        const { capabilities, instructions } = found;
        return {
          protocolVersion: this.hello.protocolVersion,
          capabilities,
          instructions,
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
      default:
        return this.requestWithInput(method, params, flight);
    }
  }

  /** Such a server tells of changes only on a request that stays open. */
  async listen(): Promise<void> {
    this.stop();
    this.listening = new AbortController();
    const { signal } = this.listening;
    const changes = Object.fromEntries([...LIST_CHANGES.values()].map((field) => [field, true]));
    const params = withMeta(
      { notifications: { ...changes, resourceSubscriptions: [...this.subscribed] } },
      this.envelope,
    );
    while (!signal.aborted) {
      const outcome = await this.peer
        .request('subscriptions/listen', params, { signal, seconds: DAY })
        .catch((error) => error);
      if (outcome?.code === RPC_CODES.methodNotFound) return;
      await setTimeout(PAUSE_BEFORE_LISTENING_AGAIN, undefined, { ref: false });
    }
  }

  stop(): void {
    this.listening.abort();
  }

  /** It asks the client by answering "input required", and is then sent the same request with the answers. */
  private async requestWithInput(method: string, params: Node, flight: TimedFlight): Promise<Node> {
    let added: Node = {};
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const result = await this.peer.request(
        method,
        withMeta({ ...params, ...added }, this.envelope),
        flight,
      );
      if (result.resultType !== 'input_required') return withoutEnvelope(result);
      const questions = result.inputRequests ? nodeAt(result, 'inputRequests') : {};
      const answers: [string, Node][] = [];
      for (const key of Object.keys(questions)) {
        const question = nodeAt(questions, key);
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
