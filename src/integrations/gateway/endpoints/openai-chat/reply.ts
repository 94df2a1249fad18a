import { isRecord } from '../../../../util/index.ts';
import {
  type ChatCall,
  chatFormat,
  type JsonNode,
  LEGACY_CALL,
  nodeAt,
  nodesAt,
} from '../../../message-formats/index.ts';
import type { GatewayTurn } from '../../turn.ts';

/** Fields beside the answer that a chat window shows, so that their links must be checked too. */
export const SIDE_TEXTS = ['reasoning', 'reasoning_content', 'refusal'];
/** Where Gemini, and proxies in front of it, put a call's thought signature. */
const SIGNATURE_FIELDS = ['extra_content', 'provider_specific_fields', 'thought_signature'];

const objectsIn = (list: unknown): JsonNode[] => (Array.isArray(list) ? list.filter(isRecord) : []);

/** Replaces the calls of a message, or of a stream's delta. */
export function setCalls(message: JsonNode, calls: ChatCall[]): JsonNode {
  const toolCalls = calls.filter((call) => !call[LEGACY_CALL]);
  delete message.tool_calls;
  if (message.function_call) delete message.function_call;
  if (toolCalls.length > 0) message.tool_calls = toolCalls;
  for (const call of calls) if (call[LEGACY_CALL]) message.function_call = call.function;
  return message;
}

export function finishReasonFor(reason: unknown, hasCalls: boolean): unknown {
  return !hasCalls && (reason === 'tool_calls' || reason === 'function_call') ? 'stop' : reason;
}

/** OpenRouter gives Gemini's signature as an entry of `reasoning_details` that has the id of its call. */
export function signaturesIn(message: JsonNode): JsonNode[] {
  return objectsIn(message.reasoning_details).filter(
    ({ type, format, id }) => type === 'reasoning.encrypted' && String(format).startsWith('google') && id,
  );
}

/**
 * Gemini signs only the first of parallel calls, and refuses a history whose first call is unsigned. So if that call is
 * held, its signature moves to the first allowed call.
 */
export function moveSignature([signed]: JsonNode[], [next]: JsonNode[], signatures: JsonNode[]): void {
  if (!signed || !next || next === signed) return;
  for (const field of SIGNATURE_FIELDS) {
    if (signed[field] && !/thought_signature":"/.test(JSON.stringify({ [field]: next[field] })))
      next[field] = isRecord(signed[field])
        ? { ...(next[field] as JsonNode), ...signed[field] }
        : signed[field];
  }
  if (signatures.some(({ id }) => id === next.id)) return;
  for (const signature of signatures) if (signature.id === signed.id) signature.id = next.id;
}

/** Reads what a reply or a chunk says that the provider fetched, at every level where servers put it. */
export async function readChatSources(reply: JsonNode, { sources }: GatewayTurn): Promise<void> {
  await sources.readFields(reply);
  for (const choice of nodesAt(reply, 'choices')) {
    await sources.readFields(choice);
    for (const message of objectsIn([choice.message, choice.delta])) {
      await sources.readFields(message);
      for (const part of objectsIn(message.content)) await sources.readPart(part);
    }
  }
}

export async function checkChatReply(reply: JsonNode, turn: GatewayTurn, noticeField: string): Promise<void> {
  await readChatSources(reply, turn);
  for (const choice of nodesAt(reply, 'choices', { required: true })) {
    const message = nodeAt(choice, 'message');
    for (const field of SIDE_TEXTS) await turn.checkText(message, field, { isAnswer: false });
    await turn.checkText(message, 'content');
    const calls = chatFormat.callsIn(message);
    const { allowed, notice } = await turn.checkCalls(calls, chatFormat.readCall);
    if (!notice) continue;
    moveSignature(calls, allowed, signaturesIn(message));
    setCalls(message, allowed);
    const text = message[noticeField];
    if (Array.isArray(text)) message[noticeField] = [...text, { type: 'text', text: notice }];
    else message[noticeField] = text ? `${text}\n\n${notice}` : notice;
    choice.finish_reason = finishReasonFor(choice.finish_reason, allowed.length > 0);
  }
}
