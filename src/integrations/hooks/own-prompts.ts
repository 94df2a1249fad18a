import type { ToolCall } from '../../guard/index.ts';
import { agentPromptsIn, findAgentPrompt } from '../../sessions/index.ts';
import { sha256 } from '../../util/index.ts';
import type { SessionNotes } from './session-notes.ts';

/** Every sight of a call counts, in a hook, a result or the log, since any one of them may have been missed. */
export function noteOwnPrompts(notes: SessionNotes, call: ToolCall): void {
  for (const prompt of agentPromptsIn(call)) notes.set('agentPrompt', sha256(prompt), prompt);
}

/** If a message repeats a prompt that the agent wrote, it is the agent's, and only the rest of it is new. */
export function asOwnPrompt(
  notes: SessionNotes,
  text: string,
): { source: 'agent'; content: string } | undefined {
  const own = findAgentPrompt(notes.all('agentPrompt').values(), text);
  return own === undefined ? undefined : { source: 'agent', content: text.replace(own, '') };
}
