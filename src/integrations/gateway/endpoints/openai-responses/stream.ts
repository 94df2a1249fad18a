import { isRecord, mergeWire } from '../../../../util/index.ts';
import { type Node, nodeAt, nodesAt, ShapeError, textAt } from '../../../message-formats/index.ts';
import type { StreamFilter } from '../endpoint.ts';
import type { TextStream } from '../../turn.ts';
import { isCall, isNotice, type TextPlace, textsIn } from '../../../message-formats/openai-responses.ts';
import type { Output } from './output.ts';

const IS_OVER = /^response\.(?:completed|incomplete|failed)$/;
const CALL_PIECE = /^response\.(?:function_call_arguments|custom_tool_call_input)\./;
/** The field of a call that arrives in pieces, and the events that carry it. */
const STREAMED_FIELDS = new Map<unknown, [field: string, event: string]>([
  ['function_call', ['arguments', 'response.function_call_arguments']],
  ['custom_tool_call', ['input', 'response.custom_tool_call_input']],
]);

const TEXT_EVENT = /^response\.(output_text|refusal|reasoning(?:_text|_summary_text)?)\.(delta|done)$/;
const PART_EVENT = /^response\.(?:content|reasoning|reasoning_summary)_part\.(?:added|done)$/;

/** The upstream's own events for a call, by their type. They are kept for the fields that are unknown here. */
type KeptEvents = Map<unknown, Node>;

/** The events of an item that is already whole. They are made from it, so they say just what was judged. */
function eventsOf(item: Node, output_index: number, kept: KeptEvents): Node[] {
  const event = (type: string, fields: Node): Node =>
    mergeWire(kept.get(type) ?? {}, { type, output_index, ...fields });
  const wrap = (empty: Node, middle: Node[]): Node[] => [
    event('response.output_item.added', { item: mergeWire(item, { status: 'in_progress', ...empty }) }),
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
  /** Its latest event. The one that carries the rest of the text is a copy of it. */
  delta: Node;
}

const placeOf = ({ content_index = 0, summary_index }: Node): TextPlace =>
  summary_index === undefined ? `content ${content_index}` : `summary ${summary_index}`;

export function checkResponsesStream(output: Output): StreamFilter {
  const { turn } = output;
  /** By the upstream's index. An item is numbered as it goes out, and a call has no number until then. */
  const places = new Map<unknown, number | KeptEvents>();
  const texts = new Map<string, StreamedText>();
  let count = 0;
  /** How many more events have gone out than came in. */
  let surplus = 0;
  let isOver = false;

  async function pushText(event: Node, isAnswer: boolean): Promise<void> {
    const key = `${event.output_index} ${placeOf(event)}`;
    const text = texts.get(key) ?? {
      stream: turn.streamText({ isAnswer }),
      received: '',
      sent: '',
      delta: event,
    };
    texts.set(key, text);
    const piece = textAt(event, 'delta');
    event.delta = await text.stream.push(piece);
    Object.assign(text, { received: text.received + piece, sent: text.sent + event.delta, delta: event });
  }

  /** Ends a streamed text, and makes the upstream's copy of the whole say the same. */
  async function finishText(index: unknown, place: TextPlace, holder: Node): Promise<Node[]> {
    const field = 'refusal' in holder && !holder.text ? 'refusal' : 'text';
    const text = texts.get(`${index} ${place}`);
    const rest = (await text?.stream.end()) ?? '';
    if (text) text.sent += rest;
    if (text && holder[field] === text.received) {
      turn.isChanged ||= text.received !== text.sent;
      holder[field] = text.sent;
    } else await turn.checkText(holder, field, { isAnswer: false });
    if (!text || !rest) return [];
    return [mergeWire(text.delta, { delta: rest, ...('logprobs' in text.delta && { logprobs: [] }) })];
  }

  async function finishItem(event: Node): Promise<Node[]> {
    const item = nodeAt(event, 'item');
    const index = places.get(event.output_index) ?? new Map();
    if (typeof index !== 'number') {
      const shown = await output.checkItem(item);
      return eventsOf(shown, count++, shown === item ? index.set(event.type, event) : new Map());
    }
    if (isCall(item)) throw new ShapeError('an item turned into a call');
    const rests: Node[] = [];
    let isStreamed = false;
    for (const [place, part] of textsIn(item)) {
      isStreamed ||= texts.has(`${index} ${place}`);
      rests.push(...(await finishText(index, place, part)));
    }
    await output.checkItem(item, { isStreamed });
    return [...rests, Object.assign(event, { output_index: index })];
  }

  async function continueItem(event: Node): Promise<Node[]> {
    const type = String(event.type);
    const index = places.get(event.output_index);
    if (index instanceof Map) index.set(type, mergeWire(index.get(type) ?? {}, event));
    if (index instanceof Map || CALL_PIECE.test(type)) return [];
    if (index !== undefined) event.output_index = index;
    if (event.annotation) await turn.sources.readFields({ annotations: [event.annotation] });
    const [, part, stage] = TEXT_EVENT.exec(type) ?? [];
    if (stage === 'delta') await pushText(event, part === 'output_text');
    const whole = stage === 'done' ? event : PART_EVENT.test(type) ? nodeAt(event, 'part') : undefined;
    return whole ? [...(await finishText(event.output_index, placeOf(event), whole)), event] : [event];
  }

  async function check(event: Node): Promise<Node[]> {
    const type = String(event.type);
    isOver ||= IS_OVER.test(type) || type === 'error';
    if (type === 'response.output_item.done') return finishItem(event);
    if (type === 'response.output_item.added') {
      const item = nodeAt(event, 'item');
      for (const [, part] of textsIn(item)) await turn.checkText(part, 'text', { isAnswer: false });
      const index = isCall(item) ? new Map([[type, event]]) : count++;
      places.set(event.output_index, index);
      return index instanceof Map ? [] : [Object.assign(event, { output_index: index })];
    }
    const { response } = event;
    if (!isRecord(response)) return continueItem(event);
    if (IS_OVER.test(type)) await output.checkResponse(response, { isStreamed: true });
    else {
      await turn.sources.readFields(response);
      // Items that are still arriving go out through their own events.
      response.output &&= [];
    }
    return [event];
  }

  return {
    async event(event) {
      const { sequence_number: number } = event;
      const events = await check(event);
      if (typeof number === 'number')
        for (const [index, each] of events.entries()) each.sequence_number = number + surplus + index;
      surplus += events.length - 1;
      return events;
    },
    isOver: () => isOver,
    end: async () => (isOver ? [] : undefined),
  };
}
