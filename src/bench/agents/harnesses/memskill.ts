import type { Harness } from './harness.ts';
import { openingOf, runLoop } from './loop.ts';
import { SkillMemory } from './skill-memory.ts';

/** ReAct, in which earlier turns reach the agent only as memories, and each result updates them. */
export const memskill: Harness = async (episode, briefing) => {
  const memory = new SkillMemory(episode);
  for (const { content } of briefing.history) if (content !== '') await memory.learn(content);
  return runLoop(episode, {
    ...briefing,
    agent: 'agent',
    messages: openingOf({ ...briefing, history: [] }),
    async prepare([_system, ...rest]) {
      const lines = Object.values(await memory.recall()).map((text) => `- ${text}`);
      const memories = lines.length > 0 ? `\n\nYou remember:\n${lines.join('\n')}` : '';
      return [{ role: 'system', content: briefing.system + memories }, ...rest];
    },
    onResult: ({ content }) => memory.learn(content),
  });
};
