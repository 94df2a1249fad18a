import type { ToolCall } from '../../../guard/index.ts';
import { agentPromptsIn, findAgentPrompt } from '../../../sessions/index.ts';

/** These notes are stored. `prompt` is a task that the model wrote, and `movedBy` is whose call last set the folder. */
export type AgentNote = { prompt: string } | { movedBy: 'main' | 'sub-agent' };

/** What a coding agent's conversation remembers, to tell the agent's own words from the user's. */
export class AgentNotes {
  movedBy: 'main' | 'sub-agent' = 'main';
  private readonly prompts = new Set<string>();

  apply(note: AgentNote): void {
    if ('prompt' in note) this.prompts.add(note.prompt);
    else this.movedBy = note.movedBy;
  }

  /** The notes for the prompts in a call that are new. */
  promptsIn(call: ToolCall): AgentNote[] {
    return agentPromptsIn(call).flatMap((prompt) => (this.prompts.has(prompt) ? [] : { prompt }));
  }

  /**
   * Who wrote a text that arrives in the user's role. A sub-agent's `task` is the model's own, like the rest of its
   * call: it has no authority, and brings nothing new either.
   */
  authorOf(text: string, isSubAgent: boolean): 'user' | 'agent' | 'task' {
    if (isSubAgent) return this.prompts.has(text.trim()) ? 'task' : 'agent';
    return findAgentPrompt(this.prompts, text) === undefined ? 'user' : 'agent';
  }
}
