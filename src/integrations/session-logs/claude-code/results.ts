import { isRecord, recordOrEmpty, wordSet } from '../../../util/index.ts';
import { type JsonNode, textAt, textOfContent } from '../../message-formats/index.ts';
import type { LogReader } from '../log-format.ts';

/** When these succeed, the result only confirms the call, or repeats the agent's own text. */
const CONFIRMING_TOOLS = wordSet(
  'Write Edit MultiEdit NotebookEdit TodoWrite TaskCreate TaskUpdate EnterPlanMode ToolSearch',
);

/** What follows these words is Claude Code's own, or what the user typed in its dialog, which no hook is given. */
const REFUSED_BY_CLIENT =
  /^(?:The user doesn't want to |Claude requested permissions to |Permission (?:to use|for this) |\[Request interrupted by user)/;
const REFUSED_BY_HOOK =
  /^(?:PreToolUse:\S+ hook error: |\S+ operation blocked by hook:\n- |(?=Mantlet (?:held|asks about) this call))/;

/** Every line of a file has a number, so a reminder at the start of a line is Claude Code's own. */
function fileText(text: string): string {
  if (!/^(?: *\d+[→\t]|<system-reminder>)/.test(text)) return text;
  const [numbered = ''] = text.split(/(?:^|\n\n?)<system-reminder>/, 1);
  return numbered.replace(/(?<=^|\n) *\d+[→\t]/g, '');
}

const AGENT_FOOTER = /^agentId: \w+ \([^\n]*\)(?:\n<usage>[\w\s:]*<\/usage>)?$/;
const SEARCH_FOOTER =
  /\nREMINDER: You MUST include the sources above in your response to the user[a-z ]*\.\s*$/;

/** A result without the words that Claude Code adds to it, as a hook is given it. */
function bareResult(tool: string, content: unknown, response: unknown): unknown {
  if (CONFIRMING_TOOLS.has(tool) || recordOrEmpty(response).status === 'async_launched') return '';
  if (/^(?:AskUserQuestion|ExitPlanMode)$/.test(tool) && isRecord(response)) return response;
  if (/^(?:Agent|Task)$/.test(tool) && Array.isArray(content))
    return content.filter((part) => !AGENT_FOOTER.test(textOfContent([part])));
  if (typeof content !== 'string') return content;
  if (tool === 'Read') return fileText(content);
  if (tool === 'WebSearch') return content.replace(SEARCH_FOOTER, '');
  return content === `(${tool} completed with no output)` ? '' : content;
}

/** Reads a `tool_result` block of a row. */
export function readToolResult(block: JsonNode, row: JsonNode, log: LogReader): void {
  const id = textAt(block, 'tool_use_id');
  const tool = log.toolOf(id) ?? '';
  if (!block.is_error) {
    log.addResult(id, { content: bareResult(tool, block.content, row.toolUseResult) }, 'content');
    return;
  }
  const text = textOfContent(block.content);
  const isMarked =
    row.toolDenialKind !== undefined || recordOrEmpty(row.permissionDecision).decision === 'reject';
  // An MCP server writes its own errors, and so could hide one by giving it the words of a refusal.
  const mayBeRefusal = isMarked || !tool.startsWith('mcp__');
  if (mayBeRefusal && REFUSED_BY_CLIENT.test(text)) log.addRefusal(id);
  else if (isMarked || (mayBeRefusal && REFUSED_BY_HOOK.test(text)))
    log.addRefusal(id, text.replace(REFUSED_BY_HOOK, ''));
  else log.addResult(id, block, 'content');
}
