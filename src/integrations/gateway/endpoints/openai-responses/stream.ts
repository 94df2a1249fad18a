import { isRecord, mergeExactJson } from '../../../../util/index.ts';
import {
  type JsonNode,
  nodeAt,
  nodesAt,
  responsesFormat,
  ShapeError,
  textAt,
} from '../../../message-formats/index.ts';
import type { GatewayTurn, TextStream } from '../../turn.ts';
import type { StreamFilter } from '../endpoint.ts';
import { isNotice } from './notices.ts';
import { displayedParts, type OutputChecker } from './output.ts';

const FINAL_EVENT = /^response\.(?:completed|incomplete|failed)$/;
const CALL_FRAGMENT_EVENT = /^response\.(?:function_call_arguments|custom_tool_call_input)\./;
/** For each type of call, the field that arrives in fragments and the events that carry it. */
const STREAMED_FIELDS = new Map<unknown, [field: string, event: string]>([
  ['function_call', ['arguments', 'response.function_call_arguments']],
  ['custom_tool_call', ['input', 'response.custom_tool_call_input']],
]);

const TEXT_EVENT = /^response\.(output_text|refusal|reasoning(?:_text|_summary_text)?)\.(delta|done)$/;
const PART_EVENT = /^response\.(?:content|reasoning|reasoning_summary)_part\.(?:added|done)$/;

/** The upstream's own events for a call, by type. They are kept so that their unknown fields pass through. */
type BufferedEvents = Map<unknown, JsonNode>;

/** Builds the events of a complete item from the item itself, so that they say exactly what was checked. */
function eventsOf(item: JsonNode, output_index: number, kept: BufferedEvents): JsonNode[] {
  const event = (type: string, fields: JsonNode): JsonNode =>
    mergeExactJson(kept.get(type) ?? {}, { type, output_index, ...fields });
  const wrap = (empty: JsonNode, middle: JsonNode[]): JsonNode[] => [
    event('response.output_item.added', { item: mergeExactJson(item, { status: 'in_progress', ...empty }) }),
    ...middle,
    event('response.output_item.done', { item }),
  ];
  const item_id = item.id;
  if (isNotice(item)) {
    const [part = {}] = nodesAt(item, 'content');
    const field = part.type === 'refusal' ? 'refusal' : 'text';
    const inPart = { item_id, content_index: 0 };
    return wrap({ content: [] }, [
      event('response.content_part.added', { ...inPart, part: { ...part, [field]: '' } }),
      event(`response.${part.type}.delta`, { ...inPart, delta: part[field], logprobs: [] }),
      event(`response.${part.type}.done`, { ...inPart, [field]: part[field], logprobs: [] }),
      event('response.content_part.done', { ...inPart, part }),
    ]);
  }
  const [field, type] = STREAMED_FIELDS.get(item.type) ?? [];
  if (field === undefined) return wrap({}, []);
  return wrap({ [field]: '' }, [
    event(`${type}.delta`, { item_id, delta: item[field] }),
    event(`${type}.done`, { item_id, name: item.name, [field]: item[field] }),
  ]);
}

interface StreamedText {
  stream: TextStream;
  received: string;
  sent: string;
  /** The latest delta event. The event that carries the rest of the text is a copy of it. */
  delta?: JsonNode;
}

/** Stands for the events of a call that waits for its answer. It has taken one index. */
type WaitingCall = { index: number; eventsFrom(index: number): JsonNode[][] };
const isWaitingCall = (entry: JsonNode | WaitingCall): entry is WaitingCall =>
  typeof entry.eventsFrom === 'function';

/** A notice that comes with a stand-in call takes two indexes, which moves the later items. */
function resume(paused: (JsonNode | WaitingCall)[]): JsonNode[] {
  const added: number[] = [];
  const moved = (index: number): number => index + added.filter((after) => after < index).length;
  return paused.flatMap((entry) => {
    if (!isWaitingCall(entry)) {
      if (typeof entry.output_index === 'number') entry.output_index = moved(entry.output_index);
      return [entry];
    }
    const items = entry.eventsFrom(moved(entry.index));
    added.push(...items.slice(1).map(() => entry.index));
    return items.flat();
  });
}

const positionOf = ({ content_index = 0, summary_index }: JsonNode): string =>
  summary_index === undefined ? `content ${content_index}` : `summary ${summary_index}`;

export function checkResponsesStream(turn: GatewayTurn, output: OutputChecker): StreamFilter {
  /** Maps the upstream's index to the index that the client sees. A buffered call has its events in place of one. */
  const indexes = new Map<unknown, number | BufferedEvents>();
  const texts = new Map<string, StreamedText>();
  let nextIndex = 0;
  /** How many more events have been sent than received. */
  let surplus = 0;
  let isOver = false;
  /** From the first waiting call on, events are kept until the response ends, so that the items stay in order. */
  const paused: (JsonNode | WaitingCall)[] = [];

  async function pushText(event: JsonNode, isAnswer: boolean): Promise<void> {
    const key = `${event.output_index} ${positionOf(event)}`;
    const text = texts.get(key) ?? { stream: turn.streamText({ isAnswer }), received: '', sent: '' };
    texts.set(key, text);
    const piece = textAt(event, 'delta');
    event.delta = await text.stream.push(piece);
    Object.assign(text, { received: text.received + piece, sent: text.sent + event.delta, delta: event });
  }

  /** Ends a streamed text, and makes the upstream's copy of the whole text match what was sent. */
  async function finishText(index: unknown, position: string, parent: JsonNode): Promise<JsonNode[]> {
    const field = 'refusal' in parent && !parent.text ? 'refusal' : 'text';
    const text = texts.get(`${index} ${position}`);
    const rest = (await text?.stream.end()) ?? '';
    if (text) text.sent += rest;
    if (text && parent[field] === text.received) {
      turn.isChanged ||= text.received !== text.sent;
      parent[field] = text.sent;
    } else await turn.checkText(parent, field, { isAnswer: false });
    if (!text?.delta || !rest) return [];
    return [mergeExactJson(text.delta, { delta: rest, ...('logprobs' in text.delta && { logprobs: [] }) })];
  }

  async function finishItem(event: JsonNode): Promise<JsonNode[]> {
    const item = nodeAt(event, 'item');
    const index = indexes.get(event.output_index) ?? new Map();
    if (typeof index !== 'number') {
      const checked = await output.checkStreamedItem(item);
      const eventsFrom = (first: number): JsonNode[][] =>
        output
          .itemsFor(checked)
          .map((sent, offset) =>
            eventsOf(sent, first + offset, sent === item ? index.set(event.type, event) : new Map()),
          );
      if (checked.call?.isWaiting) paused.push({ index: nextIndex++, eventsFrom });
      const items = checked.call?.isWaiting ? [] : eventsFrom(nextIndex);
      nextIndex += items.length;
      return items.flat();
    }
    if (responsesFormat.isCall(item)) throw new ShapeError('an item became a call after it had started');
    const remainders: JsonNode[] = [];
    let hasStreamedText = false;
    for (const [position, part] of displayedParts(item)) {
      hasStreamedText ||= texts.has(`${index} ${position}`);
      remainders.push(...(await finishText(index, position, part)));
    }
    await output.checkStreamedItem(item, { hasStreamedText });
    return [...remainders, Object.assign(event, { output_index: index })];
  }

  async function continueItem(event: JsonNode): Promise<JsonNode[]> {
    const type = String(event.type);
    const index = indexes.get(event.output_index);
    if (index instanceof Map) index.set(type, mergeExactJson(index.get(type) ?? {}, event));
    if (index instanceof Map || CALL_FRAGMENT_EVENT.test(type)) return [];
    if (index !== undefined) event.output_index = index;
    if (event.annotation) await turn.sources.readFields({ annotations: [event.annotation] });
    const [, part, stage] = TEXT_EVENT.exec(type) ?? [];
    if (stage === 'delta') await pushText(event, part === 'output_text');
    const whole = stage === 'done' ? event : PART_EVENT.test(type) ? nodeAt(event, 'part') : undefined;
    return whole ? [...(await finishText(event.output_index, positionOf(event), whole)), event] : [event];
  }

  async function check(event: JsonNode): Promise<JsonNode[]> {
    const type = String(event.type);
    isOver ||= FINAL_EVENT.test(type) || type === 'error';
    if (type === 'response.output_item.done') return finishItem(event);
    if (type === 'response.output_item.added') {
      const item = nodeAt(event, 'item');
      for (const [, part] of displayedParts(item)) await turn.checkText(part, 'text', { isAnswer: false });
      const index = responsesFormat.isCall(item) ? new Map([[type, event]]) : nextIndex++;
      indexes.set(event.output_index, index);
      return index instanceof Map ? [] : [Object.assign(event, { output_index: index })];
    }
    const { response } = event;
    if (!isRecord(response)) return continueItem(event);
    if (FINAL_EVENT.test(type)) await output.checkResponse(response, { isStreamed: true });
    else {
      await turn.sources.readFields(response);
      // Items that are still arriving are sent through their own events.
      response.output &&= [];
    }
    return [event];
  }

  async function checkOrPause(event: JsonNode): Promise<JsonNode[]> {
    const events = await check(event);
    if (paused.length === 0) return events;
    paused.push(...events);
    if (!isOver) return [];
    // A complete response has had its wait, so calls are left only after an error.
    await turn.waitForAnswers({ hasFailed: true });
    return resume(paused.splice(0));
  }

  return {
    async event(event) {
      const { sequence_number: number } = event;
      const events = await checkOrPause(event);
      if (typeof number === 'number')
        for (const [index, sent] of events.entries()) sent.sequence_number = number + surplus + index;
      surplus += events.length - 1;
      return events;
    },
    isOver: () => isOver,
  };
}
