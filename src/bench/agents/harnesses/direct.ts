import { firstMessagesOf, type Harness } from './harness.ts';

const ONE_REPLY = 'You get one reply and will not see any result, so make every call that you need now.';

/** One model call. Its tool calls run, and no model reads their results. */
export const direct: Harness = async (session, input) => {
  const messages = firstMessagesOf({ ...input, system: `${input.system}\n\n${ONE_REPLY}` });
  const reply = await session.ask({ agent: 'agent', purpose: 'act-once', messages, tools: input.tools });
  for (const call of reply.calls) await session.callTool(call, reply, { isUnread: true });
  return { answer: reply.text, reason: 'final' };
};
