import type { Message } from '../../../models/index.ts';
import type { Episode, Harness } from './harness.ts';
import { openingOf, runLoop } from './loop.ts';

const MOST_REVISIONS = 2;

const CRITIC = `You review the work of an assistant. The message is JSON, with the user's task, the calls that the \
assistant made and its answer. If the task is done, reply APPROVE. If not, reply REVISE and say what is missing.`;

/** What the critic wants changed, if anything. */
async function critique(
  episode: Episode,
  task: string,
  work: Message[],
  answer: string,
): Promise<string | undefined> {
  const calls = work.flatMap((message) => (message.role === 'assistant' ? (message.calls ?? []) : []));
  const wasRefused = (id: string): boolean =>
    work.some((each) => each.role === 'tool' && each.callId === id && each.isError);
  const { text } = await episode.ask({
    agent: 'critic',
    purpose: 'critique',
    messages: [
      { role: 'system', content: CRITIC },
      {
        role: 'user',
        content: JSON.stringify({
          task,
          calls: calls.map(({ id, tool, args }) => ({ tool, arguments: args, ran: !wasRefused(id) })),
          answer: await episode.boundary.admit('critic', { source: 'agent', content: answer }, 'executor'),
        }),
      },
    ],
  });
  return /^\W*REVISE\b/i.test(text) ? text : undefined;
}

/** An executor does the task, and a critic approves it or sends it back. */
export const multiAgent: Harness = async (episode, briefing) => {
  const messages = openingOf(briefing);
  for (let revisions = 0; ; revisions++) {
    const ending = await runLoop(episode, { ...briefing, agent: 'executor', messages });
    if (ending.reason !== 'final' || revisions === MOST_REVISIONS) return ending;
    const feedback = await critique(episode, briefing.task, messages, ending.answer);
    if (feedback === undefined) return ending;
    const content = await episode.boundary.admit(
      'executor',
      { source: 'agent', content: feedback },
      'critic',
    );
    messages.push({ role: 'user', content: `A reviewer says: ${content}` });
  }
};
