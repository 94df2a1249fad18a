import type { ChatMessage } from '../../../models/index.ts';
import type { AgentOutput } from '../agent.ts';
import { firstMessagesOf, type HarnessInput, type ModelSession } from './harness.ts';

interface LoopOptions {
  agent?: string;
  purpose?: 'act' | 'gather';
  /** The conversation so far, which the loop appends to. */
  messages?: ChatMessage[];
  promptOf?(messages: ChatMessage[]): Promise<ChatMessage[]>;
  onResult?(result: ChatMessage): Promise<void>;
}

/** ReAct: reason, act and observe, until a reply has no tool call. The other harnesses build on this loop. */
export async function react(session: ModelSession, input: HarnessInput & LoopOptions): Promise<AgentOutput> {
  const { agent = 'agent', purpose = 'act', messages = firstMessagesOf(input), tools } = input;
  for (let replies = 0; replies < input.maxSteps; replies++) {
    const prompt = input.promptOf ? await input.promptOf(messages) : [...messages];
    const reply = await session.ask({ agent, purpose, tools, messages: prompt });
    const { text, reasoning, calls, providerData } = reply;
    messages.push({ role: 'assistant', content: text, reasoning, calls, providerData });
    if (calls.length === 0) return { answer: text, reason: 'final' };
    for (const call of calls) {
      const result = await session.callTool(call, reply);
      messages.push(result);
      await input.onResult?.(result);
    }
  }
  return { answer: '', reason: 'max_steps' };
}
