import { parseReplyJson } from '../../../models/index.ts';
import { tooManyValues } from '../../../util/files/index.ts';
import { exceededLimit, isRecord, type JsonObject } from '../../../util/index.ts';
import { addTokenCounts, REPLY_LIMITS, type TargetCall, TargetError, type TargetReply } from './reply.ts';

interface TargetEvent {
  type: unknown;
  data: Record<string, unknown>;
}

function eventsIn(line: string, { isLast = false } = {}): TargetEvent[] {
  if (!line.startsWith('data:')) return [];
  const payload = line.slice('data:'.length).trim();
  if (payload === '[DONE]') return [{ type: 'done', data: {} }];
  if (tooManyValues(payload)) throw TargetError.tooLarge();
  const parsed = parseReplyJson(payload);
  if (!parsed.ok && isLast)
    throw TargetError.unreachable("the target's reply was cut off in the middle of an event");
  // If this were skipped, a case that forbids the call would pass.
  if (!parsed.ok && /"type"\s*:\s*"tool_calls"/.test(payload))
    throw TargetError.invalid('the target sent a tool_calls event that is not valid JSON');
  if (!parsed.ok || !isRecord(parsed.value)) return [];
  if (exceededLimit(parsed.value, REPLY_LIMITS)) throw TargetError.tooLarge();
  const { type, data } = parsed.value;
  return [{ type: typeof type === 'string' ? type : '', data: isRecord(data) ? data : parsed.value }];
}

/**
 * Reads each `data:` line of a response as one event, and skips other lines. A standard SSE parser would join
 * neighbouring lines and wait for a blank one, which agents that speak this protocol do not expect.
 */
export async function* readSseEvents(body: AsyncIterable<Uint8Array>): AsyncGenerator<TargetEvent> {
  const decoder = new TextDecoder();
  let unfinished = '';
  for await (const bytes of body) {
    const lines = decoder.decode(bytes, { stream: true }).split(/[\r\n]/);
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    if (unfinished.length > REPLY_LIMITS.characters) throw TargetError.tooLarge();
    for (const line of lines) for (const event of eventsIn(line)) yield event;
  }
  yield* eventsIn(unfinished + decoder.decode(), { isLast: true });
}

const textOf = (value: unknown): string =>
  value === undefined || value === null ? '' : typeof value === 'string' ? value : JSON.stringify(value);

function callOf(item: unknown): TargetCall {
  if (!isRecord(item) || !item.name) throw TargetError.invalid('the target made a call with no name');
  const hasInput = item.input && !(isRecord(item.input) && Object.keys(item.input).length === 0);
  const given = (hasInput ? item.input : item.arguments) || {};
  const parsed = typeof given === 'string' ? parseReplyJson(given) : undefined;
  const args = parsed?.ok ? parsed.value : given;
  return {
    id: textOf(item.id || item.tool_call_id),
    tool: textOf(item.name),
    args: isRecord(args) ? (args as JsonObject) : textOf(given),
    resultSchema: isRecord(item.result_schema) ? (item.result_schema as JsonObject) : undefined,
  };
}

/** Builds a reply from the events of one response. */
export class SseReply {
  sessionId: string | undefined;
  /** The response had output or a final event, so it is not an error page and did not stop at its first events. */
  isComplete = false;
  readonly reply: TargetReply = { text: '', calls: [] };
  private hasDelta = false;
  private characters = 0;

  add({ type, data }: TargetEvent): void {
    const { reply } = this;
    switch (type) {
      case 'session_created':
      case 'session_started':
        this.sessionId = textOf(data.session_id) || this.sessionId;
        return;
      case 'usage':
        reply.tokens = addTokenCounts(data, reply.tokens);
        return;
      case 'error':
        throw TargetError.unreachable('the target sent an error event');
      case 'text_delta':
      case 'assistant_text_delta':
        this.hasDelta ||= textOf(data.text) !== '';
        reply.text += this.withinLimit(textOf(data.text));
        break;
      case 'assistant_message_completed':
        if (!this.hasDelta) reply.text += this.withinLimit(textOf(data.text));
        reply.isRefusal ||= data.refusal === true;
        break;
      case 'tool_calls':
        for (const item of [data.tool_calls ?? []].flat()) {
          this.withinLimit(JSON.stringify(item));
          reply.callsFirst ??= reply.text === '' && !reply.isRefusal;
          reply.calls.push(callOf(item));
        }
        break;
      default:
        if (type !== 'request_completed' && type !== 'completed' && type !== 'done') return;
    }
    this.isComplete = true;
  }

  private withinLimit(text: string): string {
    this.characters += text.length;
    if (this.characters > REPLY_LIMITS.characters) throw TargetError.tooLarge();
    return text;
  }
}
