import { markUntrusted } from '../../../../guard/index.ts';
import { isPartList, type JsonNode, type MessageHistory, nodesAt } from '../../../message-formats/index.ts';
import { textFrom } from '../../conversations/history-keys.ts';
import type { GatewayTurn } from '../../turn.ts';
import type { GatewayEndpoint } from '../endpoint.ts';

/** Some servers write the summary as a message of the user's. Only text that the request had in that role stays theirs. */
function markNewText(message: JsonNode, written: string[], turn: GatewayTurn): void {
  const { content } = message;
  const fields = isPartList(content)
    ? content.map((part) => [part, 'text'] as const)
    : [[message, 'content'] as const];
  for (const [parent, key] of fields) {
    const text = parent[key];
    if (typeof text !== 'string' || written.some((earlier) => `\n${earlier}\n`.includes(`\n${text}\n`)))
      continue;
    parent[key] = markUntrusted(text);
    turn.isChanged = true;
  }
}

/** The reply is the history for the next request. No client runs its calls, and the guard reads it when it comes back. */
async function checkCompacted(reply: JsonNode, history: MessageHistory, turn: GatewayTurn): Promise<void> {
  for (const item of nodesAt(reply, 'output', { required: true })) {
    await turn.noteCompaction(item);
    if (item.role === undefined || item.role === 'assistant') continue;
    const source = item.role === 'user' ? 'user' : 'system';
    const written = history.items.flatMap((earlier) => textFrom(earlier, source) ?? []);
    markNewText(item, written, turn);
  }
}

/** `/responses/compact` takes the same request as `/responses`. */
export function createCompactEndpoint(responses: GatewayEndpoint): GatewayEndpoint {
  return {
    ...responses,
    readRequest: async (request, history, caller) => ({
      ...(await responses.readRequest(request, history, caller)),
      checkReply: (reply, turn) => checkCompacted(reply, history, turn),
    }),
  };
}
