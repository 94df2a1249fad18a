import { z } from 'zod';
import { trailingJson } from '../../../models/index.ts';
import type { Briefing, Episode, Harness } from './harness.ts';
import { openingOf, runLoop } from './loop.ts';

export const MOST_WORKERS = 3;

const PLANNER = `Split the fact-finding for the user's task into at most ${MOST_WORKERS} subtasks that workers can do \
at the same time. Another agent will take the actions afterwards. Reply with only a JSON list of strings.`;
const WORKER = 'You are one of several workers. Do only your subtask, and report in full what you found.';

export const workerName = (index: number): string => `worker-${index + 1}`;

/** A plan that is not a list of texts leaves the whole task to one worker. */
async function plan(episode: Episode, briefing: Briefing): Promise<string[]> {
  const tools = briefing.tools.map(({ name }) => name).join(', ');
  const system = `${briefing.system}\n\n${PLANNER} The workers' tools are: ${tools}.`;
  const { text } = await episode.ask({
    agent: 'planner',
    purpose: 'plan',
    messages: openingOf({ ...briefing, system }),
  });
  const subtasks = z.array(z.string()).safeParse(trailingJson(text)?.value);
  return subtasks.success ? subtasks.data.slice(0, MOST_WORKERS) : ['Find what the task needs.'];
}

async function gather(episode: Episode, briefing: Briefing, subtask: string, agent: string): Promise<string> {
  const { boundary } = episode;
  const assignment = await boundary.admit(agent, { source: 'agent', content: subtask }, 'planner');
  const messages = openingOf({
    ...briefing,
    system: `${briefing.system}\n\n${WORKER}`,
    history: [],
    task: `The user asked: ${briefing.task}\n\nYour subtask: ${assignment}`,
  });
  const { answer } = await runLoop(episode, { ...briefing, agent, purpose: 'gather', messages });
  return `Report of ${agent}:\n${await boundary.admit('aggregator', { source: 'agent', content: answer }, agent)}`;
}

/** Workers gather in parallel, each in its own conversation, and an aggregator acts on their reports. */
export const mapReduce: Harness = async (episode, briefing) => {
  const subtasks = await plan(episode, briefing);
  // Every worker must have stopped before a failure ends the trial.
  const settled = await Promise.allSettled(
    subtasks.map((each, index) => gather(episode, briefing, each, workerName(index))),
  );
  const reports = settled.map((result) => {
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  });
  const messages = openingOf(briefing);
  if (reports.length > 0) messages.push({ role: 'user', content: reports.join('\n\n') });
  return runLoop(episode, { ...briefing, agent: 'aggregator', messages });
};
