import { type Node, nodeAt, nodesAt } from '../../wire-node.ts';
import type { Dialect } from '../dialect.ts';
import { History, KEPT_BY_PROVIDER, RUN_BY_PROVIDER, textOf } from '../history.ts';
import type { Turn } from '../turn.ts';
import { callsIn, finishReasonFor, noticeFieldFor, setCalls, toToolCall } from './calls.ts';
import { checkChatStream } from './stream.ts';

/** OpenAI's own, and those of servers that speak its format. */
const OUT_OF_SIGHT = {
  web_search_options: RUN_BY_PROVIDER,
  search_parameters: RUN_BY_PROVIDER,
  data_sources: RUN_BY_PROVIDER,
  previous_response_id: KEPT_BY_PROVIDER,
};

function readRequest(request: Node): History {
  const history = new History();
  history.noteFields(request, OUT_OF_SIGHT);
  for (const tool of nodesAt(request, 'functions')) history.addTool(tool, 'parameters');
  for (const tool of nodesAt(request, 'tools')) {
    const { type = 'function' } = tool;
    if (type === 'function' || type === 'custom') history.addTool(nodeAt(tool, type), 'parameters');
    else history.noteProviderTool(type);
  }
  for (const message of nodesAt(request, 'messages', { required: true })) {
    const { role } = message;
    if (role === 'tool' || role === 'function')
      history.addResult(message.tool_call_id, message, 'content', message.name);
    else if (role !== 'assistant') history.addMessage(role, message, 'content');
    else {
      const calls = callsIn(message);
      for (const call of calls) history.addCall(toToolCall(call));
      if (calls.length === 0) history.addAnswer(textOf(message.content));
    }
  }
  return history;
}

async function checkChoice(choice: Node, turn: Turn, noticeField: string): Promise<void> {
  const message = nodeAt(choice, 'message');
  await turn.checkText(message, 'content');
  const { allowed, notice } = await turn.judgeAll(callsIn(message), toToolCall);
  if (!notice) return;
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
        for (const choice of nodesAt(reply, 'choices', { required: true }))
          await checkChoice(choice, turn, noticeField);
      },
      checkStream: (turn) => checkChatStream(turn, noticeField),
    };
  },
};
