import { join } from 'node:path';
import { isRecord, recordOrEmpty } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import { claudeCodeLog } from '../../session-logs/index.ts';
import type { HookProtocol, ResultField, UserReply } from '../protocol.ts';
import { holdInClaudeStyle, readClaudeStyleEvent } from './claude-style.ts';

/**
 * The fields of a built-in tool's response that the model reads. They are given to the guard as text, since it would
 * take the response's JSON for a record. The response to an edit has the whole file, which the model never sees.
 */
const SHOWN_FIELDS = new Map([
  ['Bash', ['stdout', 'stderr']],
  ['PowerShell', ['stdout', 'stderr']],
  ['Read', ['content', 'cells']],
  ['Grep', ['content', 'filenames']],
  ['Glob', ['filenames']],
  ['WebFetch', ['result']],
  ['WebSearch', ['results']],
  ['Agent', ['content']],
  ['Task', ['content']],
]);
const EDIT_TOOL = /^(?:Write|Edit|MultiEdit|NotebookEdit)$/;

/**
 * The permission modes in which a person answers `ask`. For a path that Claude Code protects, such as a git hook, its own
 * question replaces the hook's, and the other modes answer that one by themselves: `bypassPermissions` with a yes.
 */
const ASKING_MODE = /^(?:default|acceptEdits)$/;

/** A part in place of bytes that the guard cannot read. */
const attachment = (type: 'image' | 'file'): ResultField => [{ parts: [{ type }] }, 'parts'];

function resultFields(payload: JsonNode): ResultField[] {
  const { tool_response: response } = payload;
  const tool = String(payload.tool_name);
  if (!isRecord(response)) return [[payload, 'tool_response']];
  if (EDIT_TOOL.test(tool) || (tool === 'Agent' && response.status === 'async_launched')) return [];
  if (tool === 'Read' && (response.type === 'image' || response.type === 'parts'))
    return [attachment('image')];
  if (tool === 'Read' && response.type === 'pdf') return [attachment('file')];

  const parent = tool === 'Read' ? recordOrEmpty(response.file) : response;
  const keys = SHOWN_FIELDS.get(tool)?.filter((key) => key in parent) ?? [];
  if (keys.length === 0) return [[payload, 'tool_response']];
  return keys.filter((key) => String(parent[key]) !== '').map((key) => [parent, key]);
}

/** Claude Code drops any answers that the model fills in. Those of a dialog that timed out are not a person's either. */
function repliesIn({ tool_name: tool, tool_response }: JsonNode): UserReply[] {
  const { answers, response, afkTimeoutMs } = recordOrEmpty(tool_response);
  if (tool !== 'AskUserQuestion' || afkTimeoutMs !== undefined) return [];
  return [...Object.entries(recordOrEmpty(answers)), ['', response] as const].flatMap(([question, answer]) =>
    typeof answer === 'string' && answer !== '' ? [{ question, answer }] : [],
  );
}

export const claudeCodeHooks: HookProtocol = {
  read(payload) {
    const event = readClaudeStyleEvent(payload, resultFields);
    const log = event?.logFiles?.[0];
    const { agent_id: agentId } = payload;
    if (log && typeof agentId === 'string' && /^[\w-]+$/.test(agentId))
      event.logFiles?.push(join(log.replace(/\.jsonl$/, ''), 'subagents', `agent-${agentId}.jsonl`));
    if (event?.step.kind === 'result') event.step.replies = repliesIn(payload);
    return event;
  },
  canAsk: ({ hook_event_name: event, permission_mode: mode = 'default' }) =>
    event === 'PreToolUse' && ASKING_MODE.test(String(mode)),
  hold: holdInClaudeStyle,
  replaceResult({ hook_event_name: hookEventName, tool_response: updatedToolOutput }) {
    if (hookEventName !== 'PostToolUse') return undefined;
    return { output: { hookSpecificOutput: { hookEventName, updatedToolOutput } } };
  },
  notify: (systemMessage) => ({ output: { systemMessage } }),
  logFormat: claudeCodeLog,
};
