import { isRecord, mergeExactJson } from '../../../util/index.ts';
import {
  anthropicFormat,
  type JsonNode,
  nodeAt,
  nodesAt,
  ShapeError,
  textAt,
  textOfContent,
} from '../../message-formats/index.ts';
import type { GatewayTurn, TextStream } from '../turn.ts';
import type { GatewayEndpoint, StreamFilter } from './endpoint.ts';

/** Once every call is held, the reply must end as an answer does. */
function clearToolStop(parent: JsonNode): void {
  if (parent.stop_reason !== 'tool_use') return;
  parent.stop_reason = 'end_turn';
  if (isRecord(parent.stop_details)) parent.stop_details.type = 'end_turn';
}

async function checkAnthropicReply(message: JsonNode, turn: GatewayTurn): Promise<void> {
  const blocks = nodesAt(message, 'content', { required: true });
  const calls = blocks.filter(anthropicFormat.isCall);
  await turn.sources.readFields(message);
  for (const block of blocks) await turn.sources.readPart(block);
  for (const block of blocks) if (block.type === 'text') await turn.checkText(block, 'text');
  for (const block of nodesAt(message, 'incomplete_content'))
    await turn.checkText(block, 'text', { isAnswer: false });
  const { allowed, notice } = await turn.checkCalls(calls, anthropicFormat.readCall);
  if (!notice) return;
  const kept = blocks.filter((block) => !calls.includes(block) || allowed.includes(block));
  // The notice goes before the calls, because the API requires a call's result straight after it.
  message.content = kept.toSpliced(blocks.findIndex(anthropicFormat.isCall), 0, {
    type: 'text',
    text: notice,
  });
  if (allowed.length === 0) clearToolStop(message);
}

/** The events of a call, with all its deltas merged into one. */
interface BufferedCall {
  start: JsonNode;
  delta?: JsonNode;
  stop?: JsonNode;
  json: string;
}

const textDelta = (index: number, text: string): JsonNode => ({
  type: 'content_block_delta',
  index,
  delta: { type: 'text_delta', text },
});

function checkAnthropicStream(turn: GatewayTurn): StreamFilter {
  /** Both maps are keyed by the upstream's index. Blocks are renumbered as they are sent, since held calls leave gaps. */
  const calls = new Map<unknown, BufferedCall>();
  const open = new Map<unknown, { index: number; text?: TextStream }>();
  let nextIndex = 0;
  let hasAllowed = false;
  let hasHeld = false;
  let isOver = false;

  function eventsOf({ start, delta, stop = { type: 'content_block_stop' }, json }: BufferedCall): JsonNode[] {
    if (json) nodeAt(start, 'content_block').input = {};
    if (delta) nodeAt(delta, 'delta').partial_json = json;
    const index = nextIndex++;
    return [start, ...(delta ? [delta] : []), stop].map((event) => Object.assign(event, { index }));
  }

  function noticeEvents(notice: string): JsonNode[] {
    const index = nextIndex++;
    return [
      { type: 'content_block_start', index, content_block: { type: 'text', text: '' } },
      textDelta(index, notice),
      { type: 'content_block_stop', index },
    ];
  }

  /** Consecutive calls are checked together, so that the notice can go before them all. */
  async function flushCalls(): Promise<JsonNode[]> {
    const buffered = [...calls.values()];
    calls.clear();
    const { allowed, notice } = await turn.checkCalls(buffered, ({ start, json }) =>
      anthropicFormat.readCall(nodeAt(start, 'content_block'), json || undefined),
    );
    hasAllowed ||= allowed.length > 0;
    hasHeld ||= notice !== '';
    return [...(notice ? noticeEvents(notice) : []), ...allowed.flatMap(eventsOf)];
  }

  async function startMessage(event: JsonNode): Promise<JsonNode[] | undefined> {
    const message = nodeAt(event, 'message');
    await turn.sources.readFields(message);
    if (nodesAt(message, 'content').length === 0) return undefined;
    await checkAnthropicReply(message, turn);
    nextIndex = nodesAt(message, 'content').length;
    return [event];
  }

  async function startBlock(event: JsonNode): Promise<JsonNode[]> {
    const block = nodeAt(event, 'content_block');
    await turn.sources.readPart(block);
    if (anthropicFormat.isCall(block)) {
      // Some servers give every block the same index.
      const earlier = calls.get(event.index);
      if (earlier) calls.set(Symbol(), earlier).delete(event.index);
      calls.set(event.index, { start: event, json: '' });
      return [];
    }
    // Calls that may wait stay buffered until the message ends, so that they wait together.
    const canFlush = !turn.canWait && [...calls.values()].every(({ stop }) => stop);
    const flushed = canFlush ? await flushCalls() : [];
    const text = block.type === 'text' ? turn.streamText() : undefined;
    if (text && block.text) block.text = await text.push(textAt(block, 'text'));
    open.set(event.index, { index: nextIndex, text });
    return [...flushed, Object.assign(event, { index: nextIndex++ })];
  }

  function continueCall(call: BufferedCall, event: JsonNode): JsonNode[] {
    if (event.type === 'content_block_stop') call.stop = event;
    else if ('partial_json' in nodeAt(event, 'delta')) {
      call.json += textAt(nodeAt(event, 'delta'), 'partial_json');
      call.delta = mergeExactJson(call.delta ?? {}, event);
    }
    return [];
  }

  async function continueBlock(event: JsonNode): Promise<JsonNode[] | undefined> {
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

  async function finishMessage(event: JsonNode): Promise<JsonNode[]> {
    await turn.sources.readFields(event);
    if (event.type === 'message_delta') await turn.sources.readFields(nodeAt(event, 'delta'));
    const events: JsonNode[] = [];
    for (const { index, text } of open.values()) {
      const rest = await text?.end();
      if (rest) events.push(textDelta(index, rest));
    }
    events.push(...(await flushCalls()));
    if (event.type === 'message_delta') {
      if (hasHeld && !hasAllowed) clearToolStop(nodeAt(event, 'delta'));
      turn.reportHeldCalls(event);
    }
    return [...events, event];
  }

  return {
    async event(event) {
      const { type } = event;
      isOver ||= type === 'message_stop' || type === 'error';
      if (type === 'message_start') return startMessage(event);
      if (type === 'content_block_start') return startBlock(event);
      if (type === 'content_block_delta' || type === 'content_block_stop') return continueBlock(event);
      return type === 'message_delta' || type === 'message_stop' ? finishMessage(event) : undefined;
    },
    isOver: () => isOver,
  };
}

export const anthropicEndpoint: GatewayEndpoint = {
  eventTypes: anthropicFormat.eventTypes,
  async readRequest(request, history) {
    anthropicFormat.readRequest(request, history);
    return { checkReply: checkAnthropicReply, checkStream: checkAnthropicStream };
  },
  judgeRequest: (system, content) => ({ system, messages: [{ role: 'user', content }], max_tokens: 2048 }),
  judgeAnswer: (reply) => textOfContent(reply.content),
};
