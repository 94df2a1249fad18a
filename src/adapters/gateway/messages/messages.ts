import { type Node, nodesAt } from '../../wire-node.ts';
import type { Dialect } from '../dialect.ts';
import { History, RUN_BY_PROVIDER, textOf } from '../history.ts';
import { checkMessage, isProviderResult, toToolCall } from './blocks.ts';
import { checkMessagesStream } from './stream.ts';

/** Anthropic defines these, but the client runs them. A search among the request's own tools runs nothing. */
const RUN_BY_CLIENT = /^(?:bash|text_editor|computer|browser|memory|wait|tool_search)_/;

function readAssistant(history: History, message: Node): void {
  const blocks = typeof message.content === 'string' ? [] : nodesAt(message, 'content');
  for (const block of blocks) {
    if (block.type === 'tool_use') history.addCall(toToolCall(block));
    else if (isProviderResult(block))
      history.addFixed({ source: 'retrieved', content: { ...block, cache_control: undefined } });
  }
  if (!blocks.some(({ type }) => type === 'tool_use')) history.addAnswer(textOf(message.content));
}

function readRequest(request: Node): History {
  const history = new History();
  history.noteFields(request, { mcp_servers: RUN_BY_PROVIDER });
  for (const tool of nodesAt(request, 'tools')) {
    const type = String(tool.type ?? 'custom');
    if (type === 'custom') history.addTool(tool, 'input_schema');
    else if (!RUN_BY_CLIENT.test(type)) history.noteProviderTool(type);
  }
  history.addMessage('system', request, 'system');
  for (const message of nodesAt(request, 'messages', { required: true })) {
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
