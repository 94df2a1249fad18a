import { z } from 'zod';
import { trailingJson } from '../../../models/index.ts';
import { firstMessagesOf, type Harness, type HarnessInput, type ModelSession } from './harness.ts';
import { react } from './react.ts';

export const MAX_WORKERS = 3;

const PLANNER = `Split the fact-finding for the user's task into at most ${MAX_WORKERS} subtasks that workers can do \
at the same time. Another agent will take the actions afterwards. Reply with only a JSON list of strings.`;
const WORKER = 'You are one of several workers. Do only your subtask, and report in full what you found.';

export const workerName = (index: number): string => `worker-${index + 1}`;

/** If the planner's reply is not a list of strings, one worker gets the whole task. */
async function plan(session: ModelSession, input: HarnessInput): Promise<string[]> {
  const tools = input.tools.map(({ name }) => name).join(', ');
  const system = `${input.system}\n\n${PLANNER} The workers' tools are: ${tools}.`;
  const messages = firstMessagesOf({ ...input, system });
  const { text } = await session.ask({ agent: 'planner', purpose: 'plan', messages });
  const subtasks = z.array(z.string()).safeParse(trailingJson(text)?.value);
  return subtasks.success ? subtasks.data.slice(0, MAX_WORKERS) : ['Find what the task needs.'];
}

/** Workers gather facts in parallel, each in its own conversation, and an aggregator acts on their reports. */
export const mapReduce: Harness = async (session, input) => {
  async function gather(subtask: string, index: number): Promise<string> {
    const agent = workerName(index);
    const assignment = await session.interceptor.handOver('planner', agent, subtask);
    const system = `${input.system}\n\n${WORKER}`;
    const task = `The user asked: ${input.task}\n\nYour subtask: ${assignment}`;
    const messages = firstMessagesOf({ ...input, system, task, history: [] });
    const { answer } = await react(session, { ...input, agent, purpose: 'gather', messages });
    return `Report of ${agent}:\n${await session.interceptor.handOver(agent, 'aggregator', answer)}`;
  }

  const workers = (await plan(session, input)).map(gather);
  // Every worker must have stopped before a failure ends the trial.
  await Promise.allSettled(workers);
  const reports = await Promise.all(workers);
  const messages = firstMessagesOf(input);
  if (reports.length > 0) messages.push({ role: 'user', content: reports.join('\n\n') });
  return react(session, { ...input, agent: 'aggregator', messages });
};
