import type { JsonNode, MessageHistory } from '../../message-formats/index.ts';
import type { GatewayTurn } from '../turn.ts';

/** Rewrites a streamed reply, event by event. */
export interface StreamFilter {
  /** Returns the events to send in place of this one, or undefined to send it unchanged. */
  event(event: JsonNode): Promise<JsonNode[] | undefined>;
  /** Whether the reply's closing event has arrived. */
  isOver(): boolean;
  /** Returns the last events, or undefined if the reply is incomplete. Without it, a reply is complete once it is over. */
  end?(hasDoneMarker: boolean): Promise<JsonNode[] | undefined>;
}

export interface ReplyChecker {
  /** Checks a complete reply in place. */
  checkReply(reply: JsonNode, turn: GatewayTurn): Promise<void>;
  checkStream(turn: GatewayTurn): StreamFilter;
}

/** One of the providers' APIs. */
export interface GatewayEndpoint {
  /** The known types of events, for an API that names each event of a stream after its `type`. */
  eventTypes?: ReadonlySet<string>;
  /** Reads a request into the history. `caller` is a digest of the API key. */
  readRequest(request: JsonNode, history: MessageHistory, caller: string): Promise<ReplyChecker>;
  /** A request for the judge, without its model: one question, with no tools and no stream. */
  judgeRequest(system: string, question: string): JsonNode;
  judgeAnswer(reply: JsonNode): string;
}
