import { HELD_NOTICE } from '../../../../sessions/index.ts';
import { Refusal } from '../../../../util/http/index.ts';
import { attachmentText, type Node, nodesAt } from '../../../message-formats/index.ts';
import { History, textOf } from '../../../message-formats/common/history.ts';
import { HISTORY_FIELDS } from '../../../message-formats/common/message-fields.ts';
import { ITEM_TYPES } from '../../kinds/item-types.ts';
import { REQUEST_FIELDS } from '../../../message-formats/common/request-fields.ts';
import { contentOf, isCall, isNotice, isReference, kindOfItem, toToolCall, unseenInItem } from '../../../message-formats/openai-responses.ts';
import type { Relayed } from './stored-responses.ts';

const NOT_RELAYED = 'history that did not pass through this gateway, or that it has since forgotten';

function readMessage(history: History, item: Node, { isAnswer }: { isAnswer: boolean }): void {
  history.addFields(item, HISTORY_FIELDS.message);
  if (item.role !== 'assistant') history.addMessage(item.role, item, 'content');
  else {
    history.addModelContent(item.content);
    if (isAnswer) history.addAnswer(textOf(item.content));
  }
}

function readItem(history: History, item: Node): void {
  const type = String(item.type);
  const kind = kindOfItem(item);
  if (!ITEM_TYPES.has(type)) history.noteUnread(type);
  else if (kind === 'harmless') history.addFields(item, HISTORY_FIELDS.model);
  else if (kind === 'call' || kind === 'result' || kind === 'tools')
    history.addFields(item, HISTORY_FIELDS[kind]);
  if (kind === 'call') history.addCall(toToolCall(item));
  else if (type === 'computer_call_output')
    history.addResult(item.call_id, { output: attachmentText({ output: item.output }) }, 'output');
  else if (kind === 'result') history.addResult(item.call_id ?? item.id, item, 'output');
  else if (kind === 'tools') history.addTools(nodesAt(item, 'tools'));
  else if (kind === 'encrypted') history.noteUnguarded(type, 'history that is encrypted', item);
  else if (kind !== 'harmless')
    history.addFixed({ source: 'retrieved', content: contentOf(item) }, unseenInItem(item));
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
    const isAnswer = !message.some(isCall);
    for (const item of message) {
      if (kindOfItem(item) === 'message') readMessage(history, item, { isAnswer });
      else readItem(history, item);
    }
  }
}

/**
 * The provider never had a notice's id, and wants a reasoning item straight before the call that followed it. So the
 * reasoning before a held call moves to the next call that went out, or is dropped if none did.
 */
function withPlainNotices(items: Node[], resolve: (item: Node) => Node | undefined): Node[] {
  const known = (item: Node): Node => resolve(item) ?? item;
  let reasoning: Node[] = [];
  return items.flatMap((item, index) => {
    const next = items[index + 1];
    if (known(item).type === 'reasoning' && next && isNotice(next)) {
      reasoning = [item];
      return [];
    }
    if (!isNotice(item)) return [...reasoning.splice(0).filter(() => isCall(known(item))), item];
    const text = nodesAt(known(item), 'content')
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
  const history = new History('responses');
  history.addMessage('system', request, 'instructions');
  const instructions = history.steps.length;

  const previous = request.previous_response_id
    ? relayed.response(caller, request.previous_response_id)
    : undefined;
  for (const step of previous?.steps ?? []) history.steps.push(step);
  const inherited = history.steps.length;
  if (request.previous_response_id && !previous)
    history.noteUnguarded('previous_response_id', NOT_RELAYED, request.previous_response_id);
  history.addFields(request, REQUEST_FIELDS.responses);
  history.addTools(nodesAt(request, 'tools'));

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
  const lost = items.filter((item) => !resolve(item));
  if (lost.length > 0) history.noteUnguarded('item_reference', NOT_RELAYED, lost);
  readItems(history, known);
  return { history, instructions, inherited };
}
