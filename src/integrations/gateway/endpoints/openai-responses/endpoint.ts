import type { SessionLimits, SharedState } from '../../../../sessions/index.ts';
import { isRecord } from '../../../../util/index.ts';
import { type Node, nodesAt } from '../../../message-formats/index.ts';
import type { Dialect } from '../endpoint.ts';
import { History, type Step, textOf } from '../../../message-formats/common/history.ts';
import type { Turn } from '../../turn.ts';
import { Output } from './output.ts';
import { readItems, readRequest } from './request.ts';
import { Relayed } from './stored-responses.ts';
import { checkResponsesStream } from './stream.ts';

/** The provider keeps the text as it was filtered, so there is nothing to put back later. */
function withoutReplace(step: Step): Step {
  return step.kind === 'content' ? { kind: 'content', input: step.input, unseen: step.unseen } : step;
}

/** OpenAI's responses. */
export function createResponses(limits: SessionLimits, shared: SharedState): Dialect {
  const relayed = new Relayed(limits, shared);
  return {
    namesEvents: true,
    plainRequest: (instructions, input) => ({ instructions, input, store: false }),
    plainText: (reply) =>
      textOf(nodesAt(reply, 'output').findLast(({ type }) => type === 'message')?.content),
    async open(request, caller) {
      await relayed.recall(caller, request);
      const { history, instructions, inherited } = readRequest(request, relayed, caller);
      const format = isRecord(request.text) ? request.text.format : undefined;
      const asRefusal = isRecord(format) && String(format.type).startsWith('json');

      async function onResponse(response: Node, heldCalls: Node[]): Promise<void> {
        if (request.store === false) return;
        const items = nodesAt(response, 'output');
        const reply = new History('responses');
        readItems(reply, [...items, ...heldCalls]);
        const added = [...history.steps.slice(inherited), ...reply.steps].map(withoutReplace);
        // Instructions hold for one response only.
        const steps = [...history.steps.slice(instructions, inherited), ...added];
        await relayed.remember(caller, { id: response.id, items, added, steps, heldCalls });
      }

      const outputOf = (turn: Turn): Output => new Output(turn, { asRefusal, onResponse });
      return {
        history,
        checkReply: (reply, turn) => outputOf(turn).checkResponse(reply),
        checkStream: (turn) => checkResponsesStream(outputOf(turn)),
      };
    },
  };
}
