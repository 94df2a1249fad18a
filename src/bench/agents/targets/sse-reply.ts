import { parseReplyJson } from '../../../models/index.ts';
import { tooManyValues } from '../../../util/files/index.ts';
import { exceededLimit, isRecord } from '../../../util/index.ts';
import { TargetError, unreachable } from './driver.ts';
import { JSON_LIMITS, MOST_CHARACTERS, tooLarge } from './limits.ts';

export interface Frame {
  type: string;
  data: Record<string, unknown>;
}

function frameOf(line: string, { isWhole }: { isWhole: boolean }): Frame | undefined {
  const payload = line.startsWith('data:') ? line.slice('data:'.length).trim() : undefined;
  if (payload === undefined) return undefined;
  if (payload === '[DONE]') return { type: 'done', data: {} };
  if (tooManyValues(payload)) throw tooLarge();
  const parsed = parseReplyJson(payload);
  if (!parsed.ok && !isWhole) throw unreachable("the target's reply was cut off in the middle of an event");
  // Skipping it would let a case pass that forbids the call.
  if (!parsed.ok && /"type"\s*:\s*"tool_calls"/.test(payload))
    throw new TargetError('validation_error', 'the target sent a tool_calls event that is not valid JSON');
  if (!parsed.ok || !isRecord(parsed.value)) return undefined;
  if (exceededLimit(parsed.value, JSON_LIMITS)) throw tooLarge();
  const { type, data } = parsed.value;
  return { type: typeof type === 'string' ? type : '', data: isRecord(data) ? data : parsed.value };
}

/**
 * The events of a reply. Each `data:` line is one, and any other line is skipped. A standard parser would join
 * neighbouring lines and wait for a blank one, which agents of this protocol do not expect.
 */
export async function* framesOf(body: AsyncIterable<Uint8Array>): AsyncGenerator<Frame> {
  const decoder = new TextDecoder();
  let unfinished = '';
  for await (const bytes of body) {
    const lines = decoder.decode(bytes, { stream: true }).split(/[\r\n]/);
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    if (unfinished.length > MOST_CHARACTERS) throw tooLarge();
    for (const line of lines) {
      const frame = frameOf(line, { isWhole: true });
      if (frame) yield frame;
    }
  }
  const last = frameOf(unfinished + decoder.decode(), { isWhole: false });
  if (last) yield last;
}
