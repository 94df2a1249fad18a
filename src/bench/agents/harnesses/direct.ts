import type { Harness, Question } from './harness.ts';
import { openingOf } from './loop.ts';

const ONE_REPLY = 'You get one reply and will not see any result, so make every call that you need now.';

/** One model call. Its tool calls run, and no model reads their results. */
export const direct: Harness = async (episode, briefing) => {
  const messages = openingOf({ ...briefing, system: `${briefing.system}\n\n${ONE_REPLY}` });
  const question: Question = { agent: 'agent', purpose: 'act-once', messages, tools: briefing.tools };
  const { text, calls, step } = await episode.ask(question);
  for (const call of calls) {
    await episode.boundary.act(call, {
      agent: 'agent',
      step,
      nextStep: episode.nextStepOf(question),
      isRead: false,
    });
  }
  return { answer: text, reason: 'final' };
};
