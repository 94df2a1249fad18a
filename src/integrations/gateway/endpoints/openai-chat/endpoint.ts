import { type Node, nodeAt, nodesAt } from '../../../message-formats/index.ts';
import type { Dialect } from '../endpoint.ts';
import { History, textOf } from '../../../message-formats/common/history.ts';
import { HISTORY_FIELDS } from '../../../message-formats/common/message-fields.ts';
import { REQUEST_FIELDS } from '../../../message-formats/common/request-fields.ts';
import type { Turn } from '../../turn.ts';
import { callsIn, finishReasonFor, noticeFieldFor, SIDE_TEXTS, setCalls, toToolCall } from '../../../message-formats/openai-chat.ts';
import { moveSignature, signaturesIn } from './signatures.ts';
import { checkChatStream, readChatSources } from './stream.ts';

function readRequest(request: Node): History {
  const history = new History('chat');
  history.addFields(request, REQUEST_FIELDS.chat);
  history.addTools(nodesAt(request, 'functions').map((each) => ({ type: 'function', function: each })));
  history.addTools(nodesAt(request, 'tools'));
  for (const message of nodesAt(request, 'messages', { required: true })) {
    const { role } = message;
    history.addFields(message, HISTORY_FIELDS.message);
    if (role === 'tool' || role === 'function')
      history.addResult(message.tool_call_id, message, 'content', message.name);
    else if (role !== 'assistant') history.addMessage(role, message, 'content');
    else {
      const calls = callsIn(message);
      history.addModelContent(message.content);
      for (const call of calls) history.addFields(call, HISTORY_FIELDS.call);
      for (const call of calls) history.addCall(toToolCall(call));
      if (calls.length === 0) history.addAnswer(textOf(message.content));
    }
  }
  return history;
}

async function checkChoice(choice: Node, turn: Turn, noticeField: string): Promise<void> {
  const message = nodeAt(choice, 'message');
  for (const field of SIDE_TEXTS) await turn.checkText(message, field, { isAnswer: false });
  await turn.checkText(message, 'content');
  const calls = callsIn(message);
  const { allowed, notice } = await turn.judgeAll(calls, toToolCall);
  if (!notice) return;
  moveSignature(calls, allowed, signaturesIn(message));
  setCalls(message, allowed);
  const said = message[noticeField];
  if (Array.isArray(said)) message[noticeField] = [...said, { type: 'text', text: notice }];
  else message[noticeField] = said ? `${said}\n\n${notice}` : notice;
  choice.finish_reason = finishReasonFor(choice.finish_reason, allowed.length > 0);
}

/** OpenAI's chat completions. */
export const chat: Dialect = {
  namesEvents: false,
  plainRequest: (system, content) => ({
    messages: [
      { role: 'system', content: system },
      { role: 'user', content },
    ],
  }),
  plainText: (reply) => textOf(nodeAt(nodesAt(reply, 'choices')[0] ?? {}, 'message').content),
  open(request) {
    const noticeField = noticeFieldFor(request);
    return {
      history: readRequest(request),
      async checkReply(reply, turn) {
        await readChatSources(reply, turn);
        for (const choice of nodesAt(reply, 'choices', { required: true }))
          await checkChoice(choice, turn, noticeField);
      },
      checkStream: (turn) => checkChatStream(turn, noticeField),
    };
  },
};
