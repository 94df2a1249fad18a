import { isRecord } from '../../../core/json.ts';
import { type Node, nodeAt, nodesAt, textAt } from '../../wire-node.ts';
import type { StreamFilter } from '../dialect.ts';
import type { TextStream, Turn } from '../turn.ts';
import { type ChatCall, callsIn, finishReasonFor, LEGACY, setCalls, toToolCall } from './calls.ts';

interface Choice {
  text: TextStream;
  /** Calls that are still arriving, by their index. */
  calls: Map<unknown, ChatCall>;
  released: number;
  hasText: boolean;
  isFinished: boolean;
}

/** The client gets each call whole, as it was judged, so it cannot put the pieces together another way. */
function collect(calls: Choice['calls'], piece: ChatCall): void {
  const { index, ...fields } = piece;
  const latest = [...calls].findLast(([, call]) => !piece.id || call.id === piece.id)?.[0];
  // Some servers give no index, or the same one to every call.
  const isAnother = Boolean(piece.id && calls.get(index)?.id && calls.get(index)?.id !== piece.id);
  const place = piece[LEGACY] ? LEGACY : index === undefined || isAnother ? (latest ?? Symbol()) : index;
  const call = calls.get(place) ?? {};
  calls.set(place, call);
  for (const [field, value] of Object.entries(fields)) {
    if (value === null || value === '') continue;
    if (field !== 'function' && field !== 'custom') {
      Object.defineProperty(call, field, { value, enumerable: true, configurable: true, writable: true });
      continue;
    }
    const before = isRecord(call[field]) ? call[field] : {};
    const added = nodeAt(fields, field);
    const key = field === 'function' ? 'arguments' : 'input';
    const more = isRecord(added[key]) ? JSON.stringify(added[key]) : textAt(added, key);
    call[field] = { ...before, ...added, name: added.name || before.name, [key]: textAt(before, key) + more };
  }
  if (piece[LEGACY]) call[LEGACY] = true;
}

export function checkChatStream(turn: Turn, noticeField: string): StreamFilter {
  const choices = new Map<unknown, Choice>();
  let envelope: Node = {};
  let hasFailed = false;

  const chunkOf = (index: unknown, delta: Node, finish_reason: unknown = null): Node => {
    const { id, object, created, model } = envelope;
    return { id, object, created, model, choices: [{ index, delta, finish_reason }] };
  };

  /** The deltas that were kept back until the choice's end. */
  async function settle(state: Choice): Promise<Node[]> {
    const content = await state.text.end();
    const { allowed, notice } = await turn.judgeAll([...state.calls.values()], toToolCall);
    state.calls.clear();
    state.isFinished = true;
    const gap = noticeField === 'content' && state.hasText ? '\n\n' : '';
    const deltas: Node[] = [
      ...(content ? [{ content }] : []),
      ...(notice ? [{ [noticeField]: gap + notice }] : []),
    ];
    for (const call of allowed) {
      const delta: Node = {};
      setCalls(delta, [{ type: call.custom ? 'custom' : 'function', ...call, index: state.released++ }]);
      deltas.push(delta);
    }
    return deltas;
  }

  /** Returns whether it changed the choice. */
  async function takeDelta(choice: Node, state: Choice): Promise<boolean> {
    const delta = choice.delta ? nodeAt(choice, 'delta') : {};
    const { content } = delta;
    const pieces = callsIn(delta);
    for (const piece of pieces) collect(state.calls, piece);
    if (pieces.length > 0) setCalls(delta, []);
    if (typeof content === 'string') delta.content = await state.text.push(content);
    else await turn.checkText(delta, 'content');
    state.hasText ||= Boolean(content);
    // A client would take a whole message, which some servers add, over the deltas that were checked.
    const hasMessage = 'message' in choice && delete choice.message;
    return pieces.length > 0 || delta.content !== content || hasMessage;
  }

  return {
    async event(chunk) {
      hasFailed ||= Boolean(chunk.error);
      if (chunk.id) envelope = chunk;
      const before: Node[] = [];
      let isChanged = false;
      for (const choice of nodesAt(chunk, 'choices')) {
        const { index = 0, finish_reason: reason } = choice;
        const state = choices.get(index) ?? {
          text: turn.streamText(),
          calls: new Map(),
          released: 0,
          hasText: false,
          isFinished: false,
        };
        choices.set(index, state);
        isChanged = (await takeDelta(choice, state)) || isChanged;
        const deltas = reason && !hasFailed ? await settle(state) : [];
        if (deltas.length === 0) continue;
        const own = isRecord(choice.delta) && Object.keys(choice.delta).length > 0 ? [choice.delta] : [];
        before.push(...[...own, ...deltas].map((delta) => chunkOf(index, delta)));
        Object.assign(choice, { delta: {}, finish_reason: finishReasonFor(reason, state.released > 0) });
        turn.report(chunk);
      }
      return isChanged || before.length > 0 ? [...before, chunk] : undefined;
    },

    async end(hasSaidDone) {
      if (hasFailed) return [];
      const states = [...choices.values()];
      if (!hasSaidDone && (states.length === 0 || states.some(({ isFinished }) => !isFinished)))
        return undefined;
      const last: Node[] = [];
      for (const [index, state] of choices) {
        const { isFinished } = state;
        const deltas = await settle(state);
        last.push(...deltas.map((delta) => chunkOf(index, delta)));
        if (!isFinished && deltas.length > 0)
          last.push(chunkOf(index, {}, state.released > 0 ? 'tool_calls' : 'stop'));
      }
      return last;
    },
  };
}
