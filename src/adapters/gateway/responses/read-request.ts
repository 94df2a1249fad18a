import { HELD_NOTICE } from '../../held-notice.ts';
import { Refusal } from '../../live/refusal.ts';
import { type Node, nodesAt } from '../../wire-node.ts';
import { History, KEPT_BY_PROVIDER, textOf } from '../history.ts';
import { isCall, isInContainer, isNotice, isProviderItem, isReference, toToolCall } from './items.ts';
import type { Relayed } from './relayed.ts';

const RUN_BY_CLIENT = /^(?:local_shell|shell|apply_patch|computer|computer_use_preview|tool_search)$/;
const OUT_OF_SIGHT = { conversation: KEPT_BY_PROVIDER, prompt: 'a prompt that the provider keeps' };
const NOT_RELAYED = 'history that did not pass through this gateway, or that it has since forgotten';

function readTools(history: History, holder: Node): void {
  for (const tool of nodesAt(holder, 'tools')) {
    const type = String(tool.type);
    if (type === 'function' || type === 'custom') history.addTool(tool, 'parameters');
    else if (type === 'namespace') readTools(history, tool);
    else if (!RUN_BY_CLIENT.test(type) || isInContainer(tool)) history.noteProviderTool(type);
  }
}

function readItem(history: History, item: Node): void {
  const type = String(item.type ?? 'message');
  if (isAssistantText(item)) history.addAnswer(textOf(item.content));
  else if (type === 'message') history.addMessage(item.role, item, 'content');
  else if (isCall(item)) history.addCall(toToolCall(item));
  else if (type === 'computer_call_output')
    history.addResult(item.call_id, { output: '(a screenshot)' }, 'output');
  else if (type.endsWith('_call_output')) history.addResult(item.call_id ?? item.id, item, 'output');
  else if (type === 'additional_tools' || type === 'tool_search_output') readTools(history, item);
  else if (type === 'compaction') history.unguarded.push('compaction, history that is encrypted');
  else if (isProviderItem(item)) history.addFixed({ source: 'retrieved', content: item });
}

function isAssistantText(item: Node): boolean {
  return (item.type ?? 'message') === 'message' && item.role === 'assistant';
}

/** The model's items in a row are one message. If that makes a call, its text is no answer. */
export function readItems(history: History, items: Node[]): void {
  const messages: Node[][] = [[]];
  for (const item of items) {
    if (isAssistantText(item) || isCall(item) || item.type === 'reasoning') messages.at(-1)?.push(item);
    else messages.push([item], []);
  }
  for (const message of messages) {
    const hasCall = message.some(isCall);
    for (const item of message) if (!(hasCall && isAssistantText(item))) readItem(history, item);
  }
}

/** The provider never had a notice's id, and refuses a reasoning item without the call that followed it. */
function withPlainNotices(items: Node[], resolve: (item: Node) => Node | undefined): Node[] {
  return items.flatMap((item, index) => {
    const known = resolve(item) ?? item;
    const next = items[index + 1];
    if (known.type === 'reasoning' && next && isNotice(next)) return [];
    if (!isNotice(item)) return [item];
    const text = nodesAt(known, 'content')
      .map((part) => part.text ?? part.refusal)
      .join('\n');
    return [{ role: 'assistant', content: text || HELD_NOTICE }];
  });
}

function resultFor(call: Node): Node {
  const { type, call_id } = call;
  const result = { type: `${type}_output`, call_id, output: HELD_NOTICE as unknown };
  if (type === 'shell_call')
    result.output = [{ stdout: '', stderr: HELD_NOTICE, outcome: { type: 'exit', exit_code: 1 } }];
  return type === 'apply_patch_call' ? { ...result, status: 'failed' } : result;
}

/** `inherited` counts the steps that the request did not carry in its input. */
export function readRequest(
  request: Node,
  relayed: Relayed,
  caller: string,
): { history: History; instructions: number; inherited: number } {
  if (request.background === true)
    throw new Refusal(
      400,
      'unguarded_request',
      'Mantlet cannot guard a background response, which is fetched later.',
      'Leave "background" out.',
    );
  const history = new History();
  history.noteFields(request, OUT_OF_SIGHT);
  readTools(history, request);
  history.addMessage('system', request, 'instructions');
  const instructions = history.steps.length;

  const previous = request.previous_response_id
    ? relayed.response(caller, request.previous_response_id)
    : undefined;
  if (request.previous_response_id && !previous)
    history.unguarded.push(`previous_response_id, ${NOT_RELAYED}`);
  for (const step of previous?.steps ?? []) history.steps.push(step);
  const inherited = history.steps.length;

  const given =
    typeof request.input === 'string'
      ? [{ role: 'user', content: request.input }]
      : nodesAt(request, 'input');
  const resolve = (item: Node): Node | undefined =>
    isReference(item) ? relayed.item(caller, item.id) : item;
  const items = withPlainNotices(given, resolve);
  const owed = (previous?.heldCalls ?? []).filter(
    ({ call_id }) => !items.some((item) => item.call_id === call_id),
  );
  if (owed.length > 0 || given.some(isNotice)) {
    request.input = [...owed.map(resultFor), ...items];
    history.isChanged = true;
  } else if (typeof request.input === 'string') {
    history.addMessage('user', request, 'input');
    return { history, instructions, inherited };
  }
  const known = items.flatMap<Node>((item) => resolve(item) ?? []);
  if (known.length < items.length) history.unguarded.push(`item_reference, ${NOT_RELAYED}`);
  readItems(history, known);
  return { history, instructions, inherited };
}
