import { parseArguments, type ToolCall } from '../guard/index.ts';
import { recordOrEmpty } from '../util/index.ts';

// An agent's own prompt must get no authority by coming back in the user's role.

/** The arguments in which an agent writes a task for a sub-agent, or schedules one for itself. */
const PROMPT_ARGUMENTS = ['prompt', 'message'];
/** A shorter prompt, such as "go on", may be part of a person's message too. */
const MIN_DISTINCTIVE_LENGTH = 20;

export function agentPromptsIn({ tool, args }: ToolCall): string[] {
  // An MCP tool's message goes to its own service, and the user may well quote it.
  if (tool.startsWith('mcp__')) return [];
  const fields = recordOrEmpty(parseArguments(args));
  const values = PROMPT_ARGUMENTS.map((name) => fields[name]);
  return values.flatMap((value) => (typeof value === 'string' && value.trim()) || []);
}

/** The one of an agent's earlier prompts that a message repeats, if any. */
export function findAgentPrompt(prompts: Iterable<string>, message: string): string | undefined {
  return [...prompts].find((prompt) =>
    prompt.length < MIN_DISTINCTIVE_LENGTH ? message.trim() === prompt : message.includes(prompt),
  );
}
