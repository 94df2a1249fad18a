import type { SessionLimits } from '../../../../sessions/index.ts';
import type { SessionState } from '../../../../store/index.ts';
import { HttpError } from '../../../../util/http/index.ts';
import { recordOrEmpty } from '../../../../util/index.ts';
import {
  type JsonNode,
  MessageHistory,
  nodesAt,
  responsesFormat,
  textOfContent,
} from '../../../message-formats/index.ts';
import type { GatewayTurn } from '../../turn.ts';
import type { GatewayEndpoint } from '../endpoint.ts';
import { isNotice, resultForHeldCall, withPlainNotices } from './notices.ts';
import { OutputChecker } from './output.ts';
import { type References, StoredResponses } from './stored-responses.ts';
import { checkResponsesStream } from './stream.ts';

const UNKNOWN_HISTORY = 'history that did not pass through this gateway, or that it has since forgotten';

function readInput(request: JsonNode, history: MessageHistory, { previous, resolve }: References): void {
  const { input } = request;
  const given = typeof input === 'string' ? [{ role: 'user', content: input }] : nodesAt(request, 'input');
  const items = withPlainNotices(given, (item) => resolve(item) ?? item);
  const unanswered = (previous?.heldCalls ?? []).filter(
    ({ call_id }) => !items.some((item) => item.call_id === call_id),
  );
  if (unanswered.length > 0 || given.some(isNotice)) {
    request.input = [...unanswered.map(resultForHeldCall), ...items];
    history.isChanged = true;
  } else if (typeof input === 'string') {
    history.addMessage('user', request, 'input');
    return;
  }
  const resolved = items.flatMap<JsonNode>((item) => resolve(item) ?? []);
  const unresolved = items.filter((item) => !resolve(item));
  if (unresolved.length > 0) history.noteUnguarded('item_reference', UNKNOWN_HISTORY, unresolved);
  responsesFormat.readItems(resolved, history);
}

export function createResponsesEndpoint(limits: SessionLimits, shared: SessionState): GatewayEndpoint {
  const stored = new StoredResponses(limits, shared);

  const readRequest: GatewayEndpoint['readRequest'] = async (request, history, caller) => {
    if (request.background === true) {
      const message = 'Mantlet cannot guard a background response, which is fetched later.';
      throw new HttpError(400, 'unguarded_request', message, 'Leave "background" out.');
    }
    const references = await stored.load(caller, request);
    const inherited = references.previous?.history ?? [];
    history.addMessage('system', request, 'instructions');
    for (const item of inherited) history.add(item);
    // Instructions apply to one response only, so the next response does not inherit them.
    const firstNewItem = history.items.length;
    if (request.previous_response_id && !references.previous)
      history.noteUnguarded('previous_response_id', UNKNOWN_HISTORY, request.previous_response_id);
    responsesFormat.readSettings(request, history);
    readInput(request, history, references);

    async function onResponse(id: unknown, output: JsonNode[], heldCalls: JsonNode[]): Promise<void> {
      if (request.store === false) return;
      const reply = new MessageHistory();
      responsesFormat.readItems([...output, ...heldCalls], reply);
      const added = [...history.items.slice(firstNewItem), ...reply.items];
      await stored.save(caller, { id, output, added }, { history: [...inherited, ...added], heldCalls });
    }

    const wantsJson = String(recordOrEmpty(recordOrEmpty(request.text).format).type).startsWith('json');
    const checker = (turn: GatewayTurn) => new OutputChecker(turn, { wantsJson, onResponse });
    return {
      checkReply: (reply, turn) => checker(turn).checkResponse(reply),
      checkStream: (turn) => checkResponsesStream(turn, checker(turn)),
    };
  };

  return {
    eventTypes: responsesFormat.eventTypes,
    readRequest,
    judgeRequest: (instructions, input) => ({ instructions, input, store: false }),
    judgeAnswer: (reply) =>
      textOfContent(nodesAt(reply, 'output').findLast(({ type }) => type === 'message')?.content),
  };
}
