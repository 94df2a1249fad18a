import { type Node, nodeAt, nodesAt, ShapeError, textAt } from '../../wire-node.ts';
import type { StreamFilter } from '../dialect.ts';
import type { TextStream, Turn } from '../turn.ts';
import { checkMessage, isProviderResult, toToolCall, withoutToolStop } from './blocks.ts';

interface WaitingCall {
  block: Node;
  json: string;
  isWhole: boolean;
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

  function wholeBlock(block: Node, delta: Node | undefined): Node[] {
    const index = count++;
    return [
      { type: 'content_block_start', index, content_block: block },
      ...(delta ? [{ type: 'content_block_delta', index, delta }] : []),
      { type: 'content_block_stop', index },
    ];
  }

  /** Calls in a row are settled together, so that the notice can go before them all. */
  async function settleCalls(): Promise<Node[]> {
    const waiting = [...calls.values()];
    calls.clear();
    const { allowed, notice } = await turn.judgeAll(waiting, ({ block, json }) =>
      toToolCall(block, json || block.input),
    );
    released += allowed.length;
    hasHeld ||= notice !== '';
    return [
      ...(notice ? wholeBlock({ type: 'text', text: '' }, { type: 'text_delta', text: notice }) : []),
      ...allowed.flatMap(({ block, json }) =>
        json
          ? wholeBlock({ ...block, input: {} }, { type: 'input_json_delta', partial_json: json })
          : wholeBlock(block, undefined),
      ),
    ];
  }

  async function startBlock(event: Node): Promise<Node[]> {
    const block = nodeAt(event, 'content_block');
    if (block.type === 'tool_use') {
      calls.set(event.index, { block, json: '', isWhole: false });
      return [];
    }
    const settled = [...calls.values()].every(({ isWhole }) => isWhole) ? await settleCalls() : [];
    const text = block.type === 'text' ? turn.streamText() : undefined;
    if (text) block.text = await text.push(textAt(block, 'text'));
    if (isProviderResult(block)) await turn.readProviderItem(block);
    open.set(event.index, { index: count, text });
    return [...settled, { ...event, index: count++ }];
  }

  async function continueBlock(event: Node): Promise<Node[] | undefined> {
    const call = calls.get(event.index);
    const isStop = event.type === 'content_block_stop';
    if (call) {
      if (isStop) call.isWhole = true;
      else call.json += textAt(nodeAt(event, 'delta'), 'partial_json');
      return [];
    }
    const block = open.get(event.index);
    if (!block) throw new ShapeError('an event names a block that is not open');
    const { index, text } = block;
    if (isStop) {
      open.delete(event.index);
      const rest = await text?.end();
      return [...(rest ? [textDelta(index, rest)] : []), { ...event, index }];
    }
    const delta = nodeAt(event, 'delta');
    const piece = delta.text;
    if (text && delta.type === 'text_delta') delta.text = await text.push(textAt(delta, 'text'));
    return delta.text === piece && index === event.index ? undefined : [{ ...event, index }];
  }

  async function finishMessage(event: Node): Promise<Node[]> {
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
    end: async () => (isOver ? [] : undefined),
  };
}
