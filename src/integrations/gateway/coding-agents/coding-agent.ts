import type { IncomingHttpHeaders } from 'node:http';
import type { HistoryItem, JsonNode, MessageHistory } from '../../message-formats/index.ts';

/** What one request of a coding agent is for. */
export interface AgentRequest {
  /** In an `aside`, the client has the model do something of its own with the history, such as summarise it. */
  role: 'main' | 'sub-agent' | 'aside';
  /** The history, in which only the person's words are still the user's. */
  items: HistoryItem[];
  /** The summary that has replaced the user's earlier messages, if the client keeps none of them. */
  summary?: string;
  /** The folder that the agent was started in, and the one that its shell is in, if the guard cannot infer them. */
  folders?: { workspace: string; current: string };
}

/** What the gateway knows of one client. To add one, write its file here, and list it in `all-agents.ts`. */
export interface CodingAgent {
  name: string;
  /** The id that a session shares with its sub-agents, and keeps through compaction. Undefined for another client. */
  sessionIdOf(headers: IncomingHttpHeaders): unknown;
  /** Who has signed in, if the request has a token that the client replaces during a session. */
  accountOf(headers: IncomingHttpHeaders, body: JsonNode): unknown;
  /** Whether the client is asking a model of its own if a call is safe. */
  isReview(headers: IncomingHttpHeaders, history: MessageHistory): boolean;
  /** Changes the source of items in place, so that filtered content still goes back into the request. */
  read(headers: IncomingHttpHeaders, items: HistoryItem[]): AgentRequest;
  /** A harmless call in place of a held one, with which the client's turn goes on. */
  standInFor?(call: JsonNode): JsonNode | undefined;
}

export function distrust(item: HistoryItem, source: 'retrieved' | 'agent' = 'retrieved'): HistoryItem {
  if (item.kind === 'content') item.input = { ...item.input, source };
  return item;
}
