import { isRecord } from '../../../../util/index.ts';
import { type Node, nodeAt, nodesAt } from '../../../message-formats/index.ts';
import type { StreamFilter } from '../endpoint.ts';
import type { TextStream, Turn } from '../../turn.ts';
import { CallPieces } from './call-pieces.ts';
import { callsIn, finishReasonFor, SIDE_TEXTS, setCalls, toToolCall } from '../../../message-formats/openai-chat.ts';
import { moveSignature, signaturesIn } from './signatures.ts';

interface Choice {
  /** By the field of the delta. */
  texts: Map<string, TextStream>;
  calls: CallPieces;
  /** They name a call, so they wait with it. */
  signatures: Node[];
  released: number;
  hasText: boolean;
  isFinished: boolean;
}

/** Reads what a reply or a chunk says that the provider fetched, at each level where servers put it. */
export async function readChatSources(reply: Node, turn: Turn): Promise<void> {
  await turn.sources.readFields(reply);
  for (const choice of nodesAt(reply, 'choices')) {
    await turn.sources.readFields(choice);
    for (const message of [choice.message, choice.delta].filter(isRecord)) {
      await turn.sources.readFields(message);
      if (Array.isArray(message.content))
        for (const part of message.content.filter(isRecord)) await turn.sources.readPart(part);
    }
  }
}

export function checkChatStream(turn: Turn, noticeField: string): StreamFilter {
  const choices = new Map<unknown, Choice>();
  /** From the chunk that finishes a call on. Some servers say only in the very last one that they searched. */
  const closing: Node[] = [];
  let envelope: Node = {};
  let hasFailed = false;

  const chunkOf = (index: unknown, delta: Node, finish_reason: unknown = null): Node => {
    const { id, object, created, model } = envelope;
    return { id, object, created, model, choices: [{ index, delta, finish_reason }] };
  };

  function stateOf({ index = 0 }: Node): Choice {
    const state = choices.get(index) ?? {
      texts: new Map(),
      calls: new CallPieces(),
      signatures: [],
      released: 0,
      hasText: false,
      isFinished: false,
    };
    choices.set(index, state);
    return state;
  }

  /** The deltas that were kept back until the choice's end. */
  async function settle(state: Choice): Promise<Node[]> {
    const deltas: Node[] = [];
    for (const [field, text] of state.texts) {
      const rest = await text.end();
      if (rest) deltas.push({ [field]: rest });
    }
    const calls = state.calls.take();
    const { allowed, notice } = await turn.judgeAll(calls, toToolCall);
    state.isFinished = true;
    const gap = noticeField === 'content' && state.hasText ? '\n\n' : '';
    if (notice) deltas.push({ [noticeField]: gap + notice });
    moveSignature(calls, allowed, state.signatures);
    for (const call of allowed) {
      const delta: Node = {};
      call.type ||= call.custom ? 'custom' : 'function';
      call.index = state.released++;
      setCalls(delta, [call]);
      deltas.push(delta);
    }
    if (state.signatures.length > 0) deltas.push({ reasoning_details: state.signatures.splice(0) });
    return deltas;
  }

  /** Returns whether it changed the delta. */
  async function takeTexts(delta: Node, { texts }: Choice): Promise<boolean> {
    let isChanged = false;
    for (const field of [...SIDE_TEXTS, 'content']) {
      const piece = delta[field];
      const isAnswer = field === 'content';
      if (piece && typeof piece === 'string') {
        const text = texts.get(field) ?? turn.streamText({ isAnswer });
        texts.set(field, text);
        delta[field] = await text.push(piece);
      } else if (piece) await turn.checkText(delta, field, { isAnswer });
      // The last word of the reasoning goes out as the answer begins.
      else if (delta.content && texts.has(field)) {
        const rest = await texts.get(field)?.end();
        if (rest) delta[field] = rest;
      }
      isChanged ||= delta[field] !== piece;
    }
    return isChanged;
  }

  /** Returns whether it changed the choice. */
  async function takeDelta(choice: Node, state: Choice): Promise<boolean> {
    const delta = choice.delta ? nodeAt(choice, 'delta') : {};
    const pieces = callsIn(delta);
    state.calls.add(pieces);
    if (pieces.length > 0) setCalls(delta, []);
    const signatures = signaturesIn(delta);
    state.signatures.push(...signatures);
    if (signatures.length > 0)
      delta.reasoning_details = (delta.reasoning_details as Node[]).filter(
        (each) => !signatures.includes(each),
      );
    state.hasText ||= Boolean(delta.content);
    const hasChangedText = await takeTexts(delta, state);
    // A client would take a whole message, which some servers add, over the deltas that were checked.
    const hasMessage = Boolean(choice.message) && delete choice.message;
    return pieces.length + signatures.length > 0 || hasChangedText || hasMessage;
  }

  async function check(chunk: Node): Promise<Node[] | undefined> {
    if (chunk.id) envelope = chunk;
    const before: Node[] = [];
    let isChanged = false;
    for (const choice of nodesAt(chunk, 'choices')) {
      const { index = 0, finish_reason: reason } = choice;
      const state = stateOf(choice);
      isChanged = (await takeDelta(choice, state)) || isChanged;
      const deltas = reason && !hasFailed ? await settle(state) : [];
      if (deltas.length === 0) continue;
      const own = isRecord(choice.delta) && Object.keys(choice.delta).length > 0 ? [choice.delta] : [];
      before.push(...[...own, ...deltas].map((delta) => chunkOf(index, delta)));
      Object.assign(choice, { delta: {}, finish_reason: finishReasonFor(reason, state.released > 0) });
      turn.report(chunk);
    }
    return isChanged || before.length > 0 ? [...before, chunk] : undefined;
  }

  async function checkClosing(): Promise<Node[]> {
    const checked: Node[] = [];
    for (const chunk of closing.splice(0)) checked.push(...((await check(chunk)) ?? [chunk]));
    return checked;
  }

  const finishesCall = (choice: Node): boolean =>
    Boolean(choice.finish_reason) &&
    (!stateOf(choice).calls.isEmpty || (isRecord(choice.delta) && callsIn(choice.delta).length > 0));

  return {
    async event(chunk) {
      hasFailed ||= Boolean(chunk.error);
      await readChatSources(chunk, turn);
      if (closing.length === 0 && !nodesAt(chunk, 'choices').some(finishesCall)) return check(chunk);
      closing.push(chunk);
      return hasFailed ? checkClosing() : [];
    },

    isOver: () => hasFailed,

    async end(hasSaidDone) {
      if (hasFailed) return [];
      const last = await checkClosing();
      const states = [...choices.values()];
      if (!hasSaidDone && (states.length === 0 || states.some(({ isFinished }) => !isFinished)))
        return undefined;
      for (const [index, state] of choices) {
        const { isFinished } = state;
        const deltas = await settle(state);
        const chunks = deltas.map((delta) => chunkOf(index, delta));
        if (!isFinished && deltas.length > 0)
          chunks.push(chunkOf(index, {}, state.released > 0 ? 'tool_calls' : 'stop'));
        turn.report(chunks.at(-1) ?? {});
        last.push(...chunks);
      }
      return last;
    },
  };
}
