import { type Node, nodesAt } from '../../../message-formats/index.ts';
import type { Dialect } from '../endpoint.ts';
import { History, textOf } from '../../../message-formats/common/history.ts';
import { HISTORY_FIELDS } from '../../../message-formats/common/message-fields.ts';
import { REQUEST_FIELDS } from '../../../message-formats/common/request-fields.ts';
import { checkMessage, isCall, toToolCall } from '../../../message-formats/anthropic.ts';
import { checkMessagesStream } from './stream.ts';

function readAssistant(history: History, message: Node): void {
  const blocks = typeof message.content === 'string' ? [] : nodesAt(message, 'content');
  for (const block of blocks) {
    history.addModelPart(block);
    if (isCall(block)) history.addCall(toToolCall(block));
  }
  if (!blocks.some(isCall)) history.addAnswer(textOf(message.content));
}

function readRequest(request: Node): History {
  const history = new History('messages');
  history.addFields(request, REQUEST_FIELDS.messages);
  history.addTools(nodesAt(request, 'tools'));
  history.addMessage('system', request, 'system');
  for (const message of nodesAt(request, 'messages', { required: true })) {
    history.addFields(message, HISTORY_FIELDS.message);
    if (message.role === 'assistant') readAssistant(history, message);
    else history.addMessage(message.role, message, 'content');
  }
  return history;
}

/** Anthropic's messages. */
export const messages: Dialect = {
  namesEvents: true,
  plainRequest: (system, content) => ({ system, messages: [{ role: 'user', content }], max_tokens: 2048 }),
  plainText: (reply) => textOf(reply.content),
  open: (request) => ({
    history: readRequest(request),
    checkReply: checkMessage,
    checkStream: checkMessagesStream,
  }),
};
