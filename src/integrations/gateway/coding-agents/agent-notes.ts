import type { ToolCall } from '../../../guard/index.ts';
import { parseExactJson, recordOrEmpty } from '../../../util/index.ts';

/** These notes are stored. `prompt` is a task that the model wrote, and `movedBy` is whose call last set the folder. */
export type AgentNote = { prompt: string } | { movedBy: 'main' | 'sub-agent' };

/** The arguments in which an agent writes a task for a sub-agent, or schedules one for itself. */
const PROMPT_ARGUMENTS = ['prompt', 'message'];
/** A shorter prompt, such as "go on", may be a person's too. */
const MIN_DISTINCTIVE_LENGTH = 20;

/** What a coding agent's conversation remembers, to tell the agent's own words from the user's. */
export class AgentNotes {
  movedBy: 'main' | 'sub-agent' = 'main';
  private readonly prompts = new Set<string>();

  apply(note: AgentNote): void {
    if ('prompt' in note) this.prompts.add(note.prompt);
    else this.movedBy = note.movedBy;
  }

  /** The notes for the prompts in a call that are new. */
  promptsIn({ tool, args }: ToolCall): AgentNote[] {
    if (tool.startsWith('mcp__')) return [];
    const fields = recordOrEmpty(typeof args === 'string' ? parseExactJson(args) : args);
    return PROMPT_ARGUMENTS.map((name) => fields[name])
      .flatMap((value) => (typeof value === 'string' ? value.trim() : []))
      .flatMap((prompt) => (prompt === '' || this.prompts.has(prompt) ? [] : { prompt }));
  }

  /**
   * Who wrote a text that arrives in the user's role. A sub-agent's `task` is the model's own, like the rest of its
   * call: it has no authority, and brings nothing new either.
   */
  authorOf(text: string, isSubAgent: boolean): 'user' | 'agent' | 'task' {
    if (isSubAgent) return this.prompts.has(text.trim()) ? 'task' : 'agent';
    const isOwn = (prompt: string): boolean =>
      prompt.length >= MIN_DISTINCTIVE_LENGTH && text.includes(prompt);
    return [...this.prompts].some(isOwn) ? 'agent' : 'user';
  }
}
