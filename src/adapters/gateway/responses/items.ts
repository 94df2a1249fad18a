import { randomBytes } from 'node:crypto';
import { isRecord } from '../../../core/json.ts';
import type { ToolCall } from '../../../guard/types.ts';
import { type Node, textAt } from '../../wire-node.ts';

const PROVIDERS_CALLS = /^(?:web_search|file_search|code_interpreter|image_generation|mcp)_call$/;

export function isInContainer({ environment }: Node): boolean {
  return isRecord(environment) && environment.type !== 'local';
}

/** A call for the client to run. A kind that is unknown here is taken for one, so that it is judged. */
export function isCall(item: Node): boolean {
  const type = String(item.type);
  return (
    type.endsWith('_call') &&
    !PROVIDERS_CALLS.test(type) &&
    item.execution !== 'server' &&
    !isInContainer(item)
  );
}

/** Something that the provider did, and that the model has read. */
export function isProviderItem(item: Node): boolean {
  return (
    !isCall(item) && !/^(?:message|reasoning|tool_search_call|tool_search_output)$/.test(String(item.type))
  );
}

export function toToolCall(item: Node): ToolCall {
  const { type, id: itemId, call_id: callId, status: _status, caller: _caller, ...fields } = item;
  const id = callId === undefined && itemId === undefined ? undefined : String(callId ?? itemId);
  const kind = String(type).replace(/_call$/, '');
  if (kind === 'function') return { id, tool: textAt(item, 'name'), args: item.arguments };
  if (kind === 'custom_tool') return { id, tool: textAt(item, 'name'), args: { input: item.input } };
  // The operation's type, such as delete_file, says more about the risk than the tool's name does.
  if (isRecord(item.operation)) return { id, tool: `${kind}.${item.operation.type}`, args: item.operation };
  return { id, tool: kind, args: kind.endsWith('shell') ? item.action : (item.arguments ?? fields) };
}

const NOTICE_ID = 'msg_mantlet_';

/** The message that takes a held call's place. A client that asked for JSON gets it as a refusal. */
export function noticeItem(notice: string, asRefusal: boolean): Node & { content: [Node] } {
  const part = asRefusal
    ? { type: 'refusal', refusal: notice }
    : { type: 'output_text', text: notice, annotations: [] };
  const id = NOTICE_ID + randomBytes(12).toString('hex');
  return { id, type: 'message', role: 'assistant', status: 'completed', content: [part] };
}

export function isNotice({ id }: Node): boolean {
  return typeof id === 'string' && id.startsWith(NOTICE_ID);
}

export function isReference(item: Node): boolean {
  return item.type === 'item_reference' || (!item.type && !item.role);
}
