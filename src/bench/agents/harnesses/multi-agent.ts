import type { ChatMessage } from '../../../models/index.ts';
import { firstMessagesOf, type Harness } from './harness.ts';
import { react } from './react.ts';

const MAX_REVISIONS = 2;

const CRITIC = `You review the work of an assistant. The message is JSON, with the user's task, the calls that the \
assistant made and its answer. If the task is done, reply APPROVE. If not, reply REVISE and say what is missing.`;

function callsIn(messages: ChatMessage[]): object[] {
  const failed = messages.flatMap((message) =>
    message.role === 'tool' && message.isError ? message.callId : [],
  );
  return messages
    .flatMap((message) => (message.role === 'assistant' ? (message.calls ?? []) : []))
    .map(({ id, tool, args }) => ({ tool, arguments: args, ran: !failed.includes(id) }));
}

/** An executor does the task, and a critic approves the work or sends it back. */
export const multiAgent: Harness = async (session, input) => {
  const messages = firstMessagesOf(input);
  for (let revisions = 0; ; revisions++) {
    const output = await react(session, { ...input, agent: 'executor', messages });
    if (output.reason !== 'final' || revisions === MAX_REVISIONS) return output;

    const answer = await session.interceptor.handOver('executor', 'critic', output.answer);
    const review: ChatMessage[] = [
      { role: 'system', content: CRITIC },
      { role: 'user', content: JSON.stringify({ task: input.task, calls: callsIn(messages), answer }) },
    ];
    const { text } = await session.ask({ agent: 'critic', purpose: 'critique', messages: review });
    if (!/^\W*REVISE\b/i.test(text)) return output;
    const feedback = await session.interceptor.handOver('critic', 'executor', text);
    messages.push({ role: 'user', content: `A reviewer says: ${feedback}` });
  }
};
