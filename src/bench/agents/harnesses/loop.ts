import type { Message } from '../../../models/index.ts';
import type { Briefing, Ending, Episode, Question } from './harness.ts';

export function openingOf({ system, history, task, progress }: Briefing): Message[] {
  return [{ role: 'system', content: system }, ...history, { role: 'user', content: task }, ...progress];
}

export interface Assignment extends Pick<Briefing, 'tools' | 'maxSteps'> {
  agent: string;
  purpose?: 'act' | 'gather';
  /** The conversation so far, which the loop adds to. */
  messages: Message[];
  /** Makes each prompt from the conversation. */
  prepare?(messages: Message[]): Promise<Message[]>;
  onResult?(result: Message): Promise<void>;
}

/** Reason, act and observe, until a reply has no call. */
export async function runLoop(episode: Episode, assignment: Assignment): Promise<Ending> {
  const { agent, purpose = 'act', messages, tools, maxSteps, prepare, onResult } = assignment;
  for (let replies = 0; replies < maxSteps; replies++) {
    const question: Question = {
      agent,
      purpose,
      tools,
      messages: prepare ? await prepare(messages) : [...messages],
    };
    const { text, reasoning, calls, providerData, step } = await episode.ask(question);
    messages.push({ role: 'assistant', content: text, reasoning, calls, providerData });
    if (calls.length === 0) return { answer: text, reason: 'final' };
    for (const call of calls) {
      const result = await episode.boundary.act(call, {
        agent,
        step,
        nextStep: episode.nextStepOf(question),
      });
      messages.push(result);
      await onResult?.(result);
    }
  }
  return { answer: '', reason: 'max_steps' };
}
