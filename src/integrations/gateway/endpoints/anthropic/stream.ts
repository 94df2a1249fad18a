import { mergeWire } from '../../../../util/index.ts';
import { type Node, nodeAt, nodesAt, ShapeError, textAt } from '../../../message-formats/index.ts';
import type { StreamFilter } from '../endpoint.ts';
import type { TextStream, Turn } from '../../turn.ts';
import { checkMessage, isCall, toToolCall, withoutToolStop } from '../../../message-formats/anthropic.ts';

/** A call's own events, with all its deltas as one. */
interface WaitingCall {
  start: Node;
  delta?: Node;
  stop?: Node;
  json: string;
}

const textDelta = (index: number, text: string): Node => ({
  type: 'content_block_delta',
  index,
  delta: { type: 'text_delta', text },
});

export function checkMessagesStream(turn: Turn): StreamFilter {
  /** Both by the upstream's index. A block that goes out is numbered afresh, since held calls leave gaps. */
  const calls = new Map<unknown, WaitingCall>();
  const open = new Map<unknown, { index: number; text?: TextStream }>();
  let count = 0;
  let released = 0;
  let hasHeld = false;
  let isOver = false;

  function eventsOf({ start, delta, stop = { type: 'content_block_stop' }, json }: WaitingCall): Node[] {
    if (json) nodeAt(start, 'content_block').input = {};
    if (delta) nodeAt(delta, 'delta').partial_json = json;
    const index = count++;
    return [start, ...(delta ? [delta] : []), stop].map((event) => Object.assign(event, { index }));
  }

  function noticeEvents(notice: string): Node[] {
    const index = count++;
    return [
      { type: 'content_block_start', index, content_block: { type: 'text', text: '' } },
      textDelta(index, notice),
      { type: 'content_block_stop', index },
    ];
  }

  /** Calls in a row are settled together, so that the notice can go before them all. */
  async function settleCalls(): Promise<Node[]> {
    const waiting = [...calls.values()];
    calls.clear();
    const { allowed, notice } = await turn.judgeAll(waiting, ({ start, json }) =>
      toToolCall(nodeAt(start, 'content_block'), json || undefined),
    );
    released += allowed.length;
    hasHeld ||= notice !== '';
    return [...(notice ? noticeEvents(notice) : []), ...allowed.flatMap(eventsOf)];
  }

  async function startBlock(event: Node): Promise<Node[]> {
    const block = nodeAt(event, 'content_block');
    await turn.sources.readPart(block);
    if (isCall(block)) {
      // Some servers give every block the same index.
      const earlier = calls.get(event.index);
      if (earlier) calls.set(Symbol(), earlier).delete(event.index);
      calls.set(event.index, { start: event, json: '' });
      return [];
    }
    const settled = [...calls.values()].every(({ stop }) => stop) ? await settleCalls() : [];
    const text = block.type === 'text' ? turn.streamText() : undefined;
    if (text && block.text) block.text = await text.push(textAt(block, 'text'));
    open.set(event.index, { index: count, text });
    return [...settled, Object.assign(event, { index: count++ })];
  }

  function continueCall(call: WaitingCall, event: Node): Node[] {
    if (event.type === 'content_block_stop') call.stop = event;
    else if ('partial_json' in nodeAt(event, 'delta')) {
      call.json += textAt(nodeAt(event, 'delta'), 'partial_json');
      call.delta = mergeWire(call.delta ?? {}, event);
    }
    return [];
  }

  async function continueBlock(event: Node): Promise<Node[] | undefined> {
    const call = calls.get(event.index);
    if (call) return continueCall(call, event);
    const block = open.get(event.index);
    if (!block) throw new ShapeError('an event names a block that is not open');
    const { index, text } = block;
    if (event.type === 'content_block_stop') {
      open.delete(event.index);
      const rest = await text?.end();
      return [...(rest ? [textDelta(index, rest)] : []), Object.assign(event, { index })];
    }
    const delta = nodeAt(event, 'delta');
    const piece = delta.text;
    if (text && delta.type === 'text_delta') delta.text = await text.push(textAt(delta, 'text'));
    else await turn.sources.readFields(delta);
    return delta.text === piece && index === event.index ? undefined : [Object.assign(event, { index })];
  }

  async function finishMessage(event: Node): Promise<Node[]> {
    await turn.sources.readFields(event);
    if (event.type === 'message_delta') await turn.sources.readFields(nodeAt(event, 'delta'));
    const rests: Node[] = [];
    for (const { index, text } of open.values()) {
      const rest = await text?.end();
      if (rest) rests.push(textDelta(index, rest));
    }
    const settled = await settleCalls();
    if (event.type === 'message_delta') {
      if (hasHeld && released === 0) withoutToolStop(nodeAt(event, 'delta'));
      turn.report(event);
    }
    return [...rests, ...settled, event];
  }

  return {
    async event(event) {
      isOver ||= event.type === 'message_stop' || event.type === 'error';
      switch (event.type) {
        case 'message_start': {
          const message = nodeAt(event, 'message');
          await turn.sources.readFields(message);
          if (nodesAt(message, 'content').length === 0) return undefined;
          await checkMessage(message, turn);
          count = nodesAt(message, 'content').length;
          return [event];
        }
        case 'content_block_start':
          return startBlock(event);
        case 'content_block_delta':
        case 'content_block_stop':
          return continueBlock(event);
        case 'message_delta':
        case 'message_stop':
          return finishMessage(event);
        default:
          return undefined;
      }
    },
    isOver: () => isOver,
    end: async () => (isOver ? [] : undefined),
  };
}
