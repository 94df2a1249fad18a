import { randomBytes } from 'node:crypto';
import { HELD_NOTICE } from '../../../../sessions/index.ts';
import { type JsonNode, nodesAt, responsesFormat } from '../../../message-formats/index.ts';

const NOTICE_ID_PREFIX = 'msg_mantlet_';

/** The message that replaces a held call. A client that asked for JSON gets it as a refusal. */
export function noticeItem(notice: string, wantsJson: boolean): JsonNode {
  const part = wantsJson
    ? { type: 'refusal', refusal: notice }
    : { type: 'output_text', text: notice, annotations: [] };
  const id = NOTICE_ID_PREFIX + randomBytes(12).toString('hex');
  return { id, type: 'message', role: 'assistant', status: 'completed', content: [part] };
}

export const isNotice = ({ id }: JsonNode): boolean =>
  typeof id === 'string' && id.startsWith(NOTICE_ID_PREFIX);

/**
 * Rewrites the notices that a client sends back, since the provider does not know their ids. It also requires a reasoning
 * item to be followed by its call, so the reasoning before a held call moves to the next allowed call, or is dropped.
 */
export function withPlainNotices(items: JsonNode[], resolve: (item: JsonNode) => JsonNode): JsonNode[] {
  let reasoning: JsonNode[] = [];
  return items.flatMap((item, index) => {
    if (resolve(item).type === 'reasoning' && isNotice(items[index + 1] ?? {})) {
      reasoning = [item];
      return [];
    }
    if (!isNotice(item))
      return [...reasoning.splice(0).filter(() => responsesFormat.isCall(resolve(item))), item];
    const texts = nodesAt(resolve(item), 'content').map((part) => part.text ?? part.refusal);
    return [{ role: 'assistant', content: texts.join('\n') || HELD_NOTICE }];
  });
}

/** A provider that stored a response still has its held calls, and requires a result for each. */
export function resultForHeldCall({ type, call_id }: JsonNode): JsonNode {
  const result: JsonNode = { type: `${type}_output`, call_id, output: HELD_NOTICE };
  if (type === 'shell_call')
    result.output = [{ stdout: '', stderr: HELD_NOTICE, outcome: { type: 'exit', exit_code: 1 } }];
  return type === 'apply_patch_call' ? { ...result, status: 'failed' } : result;
}
