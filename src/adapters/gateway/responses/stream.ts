import { isRecord } from '../../../core/json.ts';
import { type Node, nodeAt, nodesAt, ShapeError, textAt } from '../../wire-node.ts';
import type { StreamFilter } from '../dialect.ts';
import type { TextStream } from '../turn.ts';
import { isCall, isNotice } from './items.ts';
import type { Output } from './output.ts';

const IS_OVER = /^response\.(?:completed|incomplete|failed)$/;
const CALL_PIECE = /^response\.(?:function_call_arguments|custom_tool_call_input)\./;
/** The field of a call that arrives in pieces, and the events that carry it. */
const STREAMED_FIELDS = new Map<unknown, [field: string, event: string]>([
  ['function_call', ['arguments', 'response.function_call_arguments']],
  ['custom_tool_call', ['input', 'response.custom_tool_call_input']],
]);

/** The events of an item that is already whole. They are made from it, so they say just what was judged. */
function eventsOf(item: Node, output_index: number): Node[] {
  const at = { item_id: item.id, output_index };
  const wrap = (empty: Node, middle: Node[]): Node[] => [
    { type: 'response.output_item.added', output_index, item: { ...item, status: 'in_progress', ...empty } },
    ...middle,
    { type: 'response.output_item.done', output_index, item },
  ];
  if (isNotice(item)) {
    const [part = {}] = nodesAt(item, 'content');
    const field = part.type === 'refusal' ? 'refusal' : 'text';
    const inPart = { ...at, content_index: 0 };
    return wrap({ content: [] }, [
      { type: 'response.content_part.added', ...inPart, part: { ...part, [field]: '' } },
      { type: `response.${part.type}.delta`, ...inPart, delta: part[field], logprobs: [] },
      { type: `response.${part.type}.done`, ...inPart, [field]: part[field], logprobs: [] },
      { type: 'response.content_part.done', ...inPart, part },
    ]);
  }
  const [field, type] = STREAMED_FIELDS.get(item.type) ?? [];
  if (field === undefined) return wrap({}, []);
  return wrap({ [field]: '' }, [
    { type: `${type}.delta`, ...at, delta: item[field] },
    { type: `${type}.done`, ...at, name: item.name, [field]: item[field] },
  ]);
}

export function checkResponsesStream(output: Output): StreamFilter {
  const { turn } = output;
  /** By the upstream's index. An item is numbered as it goes out, and a call has no number until then. */
  const places = new Map<unknown, number | 'waiting'>();
  const texts = new Map<string, { stream: TextStream; sent: string }>();
  let count = 0;
  let sequence = 0;
  let isOver = false;

  /** Ends a streamed text, and makes the upstream's copy of the whole say the same. */
  async function finishText(at: Node, holder: Node): Promise<Node[]> {
    const text = texts.get(`${at.output_index} ${at.content_index}`);
    if (!text) {
      await turn.checkText(holder, 'text');
      return [];
    }
    const rest = await text.stream.end();
    text.sent += rest;
    turn.isChanged ||= holder.text !== text.sent;
    holder.text = text.sent;
    const { item_id, output_index, content_index } = at;
    return rest
      ? [
          {
            type: 'response.output_text.delta',
            item_id,
            output_index,
            content_index,
            delta: rest,
            logprobs: [],
          },
        ]
      : [];
  }

  async function finishItem(event: Node): Promise<Node[]> {
    const item = nodeAt(event, 'item');
    const place = places.get(event.output_index);
    if (typeof place !== 'number') return eventsOf(await output.checkItem(item), count++);
    if (isCall(item)) throw new ShapeError('an item turned into a call');
    const rests: Node[] = [];
    const parts = item.type === 'message' ? nodesAt(item, 'content') : [];
    for (const [content_index, part] of parts.entries())
      rests.push(...(await finishText({ item_id: item.id, output_index: place, content_index }, part)));
    return [
      ...rests,
      { ...event, output_index: place, item: await output.checkItem(item, { isTextChecked: true }) },
    ];
  }

  async function continueItem(event: Node): Promise<Node[]> {
    const place = places.get(event.output_index);
    if (place === 'waiting' || CALL_PIECE.test(String(event.type))) return [];
    if (place !== undefined) event.output_index = place;
    if (event.type === 'response.output_text.delta') {
      const key = `${event.output_index} ${event.content_index}`;
      const text = texts.get(key) ?? { stream: turn.streamText(), sent: '' };
      texts.set(key, text);
      event.delta = await text.stream.push(textAt(event, 'delta'));
      text.sent += event.delta;
    } else if (event.type === 'response.output_text.done')
      return [...(await finishText(event, event)), event];
    else if (event.type === 'response.content_part.done' && nodeAt(event, 'part').type === 'output_text')
      return [...(await finishText(event, nodeAt(event, 'part'))), event];
    return [event];
  }

  async function check(event: Node): Promise<Node[]> {
    const type = String(event.type);
    isOver ||= IS_OVER.test(type) || type === 'error';
    if (type === 'response.output_item.done') return finishItem(event);
    if (type === 'response.output_item.added') {
      const place = isCall(nodeAt(event, 'item')) ? 'waiting' : count++;
      places.set(event.output_index, place);
      return place === 'waiting' ? [] : [{ ...event, output_index: place }];
    }
    if (!isRecord(event.response)) return continueItem(event);
    // Items that are still arriving go out through their own events.
    if (IS_OVER.test(type))
      await output.checkResponse(Object.assign(event.response, { output: event.response.output ?? [] }));
    else event.response.output = [];
    return [event];
  }

  return {
    event: async (event) => (await check(event)).map((each) => ({ ...each, sequence_number: sequence++ })),
    end: async () => (isOver ? [] : undefined),
  };
}
