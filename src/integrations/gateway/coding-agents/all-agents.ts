import type { IncomingHttpHeaders } from 'node:http';
import type { MessageHistory } from '../../message-formats/index.ts';
import { claudeCodeAgent } from './claude-code.ts';
import { codexAgent } from './codex.ts';
import type { AgentRequest, CodingAgent } from './coding-agent.ts';

export interface AgentSession {
  agent: CodingAgent;
  /** Such as `codex 0199c3de-…`. */
  name: string;
}

const SESSION_ID = /^[\w-]{8,100}$/;

/** Recognises a coding agent by the header in which it names its session. */
export function findAgentSession(headers: IncomingHttpHeaders): AgentSession | undefined {
  for (const agent of [claudeCodeAgent, codexAgent]) {
    const id = agent.sessionIdOf(headers);
    if (typeof id === 'string' && SESSION_ID.test(id)) return { agent, name: `${agent.name} ${id}` };
  }
  return undefined;
}

/**
 * Undefined for a side request, as for a title, a search or a web page's summary. Its prompt quotes anyone's text, and
 * its answer comes back as a tool's result if at all, so it is no part of the session.
 */
export function readAgentRequest(
  agent: CodingAgent,
  headers: IncomingHttpHeaders,
  history: MessageHistory,
): AgentRequest | undefined {
  const { tools, items } = history;
  // A reviewer must see the call as it is, so nothing may be cut. Its own calls are checked, with no user's request.
  if (agent.isReview(headers, history)) {
    tools.length = 0;
    items.length = 0;
    history.addRetrieved("(a session that the client's own reviewer reads)");
  }
  const isSideRequest = tools.length === 0 && !items.some(({ kind }) => kind === 'call');
  return isSideRequest ? undefined : agent.read(headers, items);
}
