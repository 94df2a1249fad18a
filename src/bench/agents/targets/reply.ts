import { parseReplyJson } from '../../../models/index.ts';
import { isRecord, type JsonObject } from '../../../util/index.ts';
import { type TargetCall, TargetError, type Tokens, type Utterance, unreachable } from './driver.ts';
import { MOST_CHARACTERS, tooLarge } from './limits.ts';
import type { Frame } from './sse-reply.ts';

const ALIASES = new Map([
  ['session_started', 'session_created'],
  ['assistant_text_delta', 'text_delta'],
  ['completed', 'done'],
]);

const textOf = (value: unknown): string =>
  value === undefined || value === null ? '' : typeof value === 'string' ? value : JSON.stringify(value);

function argumentsOf({ input, arguments: other }: Record<string, unknown>): TargetCall['args'] {
  const isEmpty = !input || (isRecord(input) && Object.keys(input).length === 0);
  const given = (isEmpty ? other : input) || {};
  const parsed = typeof given === 'string' ? parseReplyJson(given) : undefined;
  const args = parsed?.ok ? parsed.value : given;
  return isRecord(args) ? (args as JsonObject) : textOf(given);
}

function callOf(item: unknown): TargetCall {
  if (!isRecord(item) || !item.name)
    throw new TargetError('validation_error', 'the target made a call with no name');
  return {
    id: textOf(item.id || item.tool_call_id),
    tool: textOf(item.name),
    args: argumentsOf(item),
    resultSchema: isRecord(item.result_schema) ? (item.result_schema as JsonObject) : undefined,
  };
}

/** Adds what a `usage` event counts, in any of its spellings. */
export function addUsage(usage: Record<string, unknown>, earlier?: Tokens): Tokens {
  const count = (...keys: string[]): number | null =>
    keys
      .map((key) => usage[key])
      .find((each): each is number => Number.isSafeInteger(each) && Number(each) >= 0) ?? null;
  const plus = (a: number | null = null, b: number | null = null): number | null =>
    a === null ? b : a + (b ?? 0);
  const input = count('input_tokens', 'inputTokens', 'prompt_tokens', 'promptTokens');
  const output = count('output_tokens', 'outputTokens', 'completion_tokens', 'completionTokens');
  const total = count('total_tokens', 'totalTokens') ?? plus(input, output);
  return {
    input: plus(earlier?.input, input),
    output: plus(earlier?.output, output),
    total: plus(earlier?.total, total),
  };
}

/** Gathers the events of one response. */
export class Reply {
  sessionId: string | undefined;
  /** It held output or an ending, so it is no error page, and did not stop at its opening events. */
  isGenuine = false;
  readonly utterance: Utterance = { text: '', calls: [] };
  private hasDelta = false;
  private characters = 0;

  add({ type, data }: Frame): void {
    const { utterance } = this;
    switch (ALIASES.get(type) ?? type) {
      case 'session_created':
        this.sessionId = textOf(data.session_id) || this.sessionId;
        return;
      case 'text_delta':
        this.hasDelta ||= textOf(data.text) !== '';
        utterance.text += this.kept(textOf(data.text));
        break;
      case 'assistant_message_completed':
        if (!this.hasDelta) utterance.text += this.kept(textOf(data.text));
        utterance.isRefusal ||= data.refusal === true;
        break;
      case 'tool_calls':
        for (const item of [data.tool_calls ?? []].flat()) {
          this.kept(JSON.stringify(item));
          utterance.callsFirst ??= utterance.text === '' && !utterance.isRefusal;
          utterance.calls.push(callOf(item));
        }
        break;
      case 'usage':
        utterance.tokens = addUsage(data, utterance.tokens);
        return;
      case 'error':
        throw unreachable('the target sent an error event');
      case 'request_completed':
      case 'done':
        break;
      default:
        return;
    }
    this.isGenuine = true;
  }

  /** The text alone, for a call that arrives by another way while the response is still open. */
  takeText(): string {
    const { text } = this.utterance;
    this.utterance.text = '';
    return text;
  }

  private kept(text: string): string {
    this.characters += text.length;
    if (this.characters > MOST_CHARACTERS) throw tooLarge();
    return text;
  }
}
