import type { ToolCall } from '../../guard/index.ts';
import { isRecord } from '../../util/index.ts';
import { type Node, nodeAt, nodesAt, textAt } from './index.ts';
import { idOf } from './common/history.ts';

/** Stands for the one `function_call` of the older form, among a message's calls. */
export const LEGACY = Symbol('function_call');
export type ChatCall = Node & { [LEGACY]?: true };

/** Text beside the answer that a chat window shows, and whose links are therefore checked. */
export const SIDE_TEXTS = ['reasoning', 'reasoning_content', 'refusal'];

export function callsIn(message: Node): ChatCall[] {
  const legacy = message.function_call
    ? [{ [LEGACY]: true as const, function: nodeAt(message, 'function_call') }]
    : [];
  return [...nodesAt(message, 'tool_calls'), ...legacy];
}

/** Leaves a message, or a stream's delta, with just these calls. */
export function setCalls(message: Node, calls: ChatCall[]): void {
  const current = calls.filter((call) => !call[LEGACY]);
  delete message.tool_calls;
  if (message.function_call) delete message.function_call;
  if (current.length > 0) message.tool_calls = current;
  for (const call of calls) if (call[LEGACY]) message.function_call = call.function;
}

export function toToolCall(call: Node): ToolCall {
  const { id: given, type, index: _index, ...fields } = call;
  const id = idOf(given);
  // With both, clients would differ on which one to run, so the call is left without a name and is denied.
  if (call.custom && call.function) return { id, tool: '' };
  if (isRecord(call.custom))
    return { id, tool: textAt(call.custom, 'name'), args: { input: call.custom.input } };
  if (!call.function && typeof type === 'string' && type !== 'function')
    return { id, tool: type, args: fields[type] ?? fields };
  const named = nodeAt(call, 'function');
  return { id, tool: textAt(named, 'name'), args: named.arguments };
}

export function finishReasonFor(reason: unknown, hasCalls: boolean): unknown {
  return !hasCalls && (reason === 'tool_calls' || reason === 'function_call') ? 'stop' : reason;
}

/** Where a notice goes. A client that asked for JSON would fail to parse it as content. */
export function noticeFieldFor({ response_format: format }: Node): 'content' | 'refusal' {
  return isRecord(format) && String(format.type).startsWith('json') ? 'refusal' : 'content';
}
