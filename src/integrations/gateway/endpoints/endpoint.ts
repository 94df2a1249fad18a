import type { Node } from '../../message-formats/index.ts';
import type { History } from '../../message-formats/common/history.ts';
import type { Turn } from '../turn.ts';

/** Rewrites a stream, event by event. */
export interface StreamFilter {
  /** The events to send in this one's place, or undefined to send it as it came. */
  event(event: Node): Promise<Node[] | undefined>;
  /** The reply's closing event has come. */
  isOver(): boolean;
  /** The last events. Undefined if the upstream stopped before its reply was whole. */
  end(hasSaidDone: boolean): Promise<Node[] | undefined>;
}

/** One request and its reply, in one of the providers' formats. */
export interface Exchange {
  history: History;
  /** Changes a whole reply in place. */
  checkReply(reply: Node, turn: Turn): Promise<void>;
  checkStream(turn: Turn): StreamFilter;
}

export interface Dialect {
  /** Each event of a stream is named after its `type`. */
  namesEvents: boolean;
  /** A request of the gateway's own, less its model: one question, with no tools and no stream. */
  plainRequest(system: string, question: string): Node;
  /** The text of the reply to that. */
  plainText(reply: Node): string;
  /** `caller` stands for the API key. */
  open(request: Node, caller: string): Exchange | Promise<Exchange>;
}
