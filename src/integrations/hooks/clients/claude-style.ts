import { z } from 'zod';
import { validate, wordSet } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import type { HookEvent, HookReply, HookStep, ResultField } from '../protocol.ts';

// Claude Code's events and answers, which Codex uses too.

const payloadSchema = z.object({
  hook_event_name: z.string().optional(),
  session_id: z.string().min(1),
  cwd: z.string().nullish(),
  transcript_path: z.string().nullish(),
  agent_id: z.string().nullish(),
  source: z.string().nullish(),
  prompt: z.string().nullish(),
  last_assistant_message: z.string().nullish(),
  tool_name: z.string().optional(),
  tool_use_id: z.string().nullish(),
});
type Payload = z.output<typeof payloadSchema>;

/** These give the model nothing that another event or the session's log does not have. */
const IGNORED_EVENTS =
  wordSet(`PostToolBatch Notification UserPromptExpansion SessionEnd StopFailure Interrupt
  SubagentStart SubagentStop PreCompact PostCompact PreModelSwitch PostModelSwitch PermissionRequest PermissionDenied
  Setup TeammateIdle TaskCreated TaskCompleted Elicitation ElicitationResult ConfigChange WorktreeCreate WorktreeRemove
  InstructionsLoaded CwdChanged FileChanged DirectoryAdded MessageDisplay`);

/** A skill's text may hold shell commands, which run as it loads, with no `PreToolUse`. */
const CALL_EVENTS = wordSet('PreToolUse PreSkillShellCommand');

/** The result of a sub-agent that ran in the background arrives as a prompt, and only its tag tells them apart. */
const AGENT_MESSAGE = /^\s*<(?:task-notification|subagent_notification|teammate-message)[ >]/;

function promptStep({ prompt, source, agent_id }: Payload): HookStep {
  const text = prompt ?? '';
  const isPerson = !agent_id && /^(?:user|sdk)$/.test(source ?? 'user') && !AGENT_MESSAGE.test(text);
  return { kind: 'prompt', text, source: isPerson ? 'user' : 'agent' };
}

type ResultFields = (payload: JsonNode) => ResultField[];

function stepOf(fields: Payload, payload: JsonNode, resultFields: ResultFields): HookStep | undefined {
  const call = {
    id: fields.tool_use_id ?? undefined,
    tool: fields.tool_name ?? '',
    args: payload.tool_input,
  };
  if (CALL_EVENTS.has(fields.hook_event_name ?? '')) return { kind: 'call', call };
  switch (fields.hook_event_name) {
    case 'SessionStart':
      // After a compaction, the current folder may no longer be the workspace.
      return fields.source === 'compact' ? undefined : { kind: 'start' };
    case 'UserPromptSubmit':
      return promptStep(fields);
    case 'PostToolUse':
      return { kind: 'result', call, fields: resultFields(payload) };
    case 'PostToolUseFailure':
      return { kind: 'result', call, fields: [[payload, 'error']] };
    case 'Stop':
      return fields.agent_id ? undefined : { kind: 'answer', text: fields.last_assistant_message ?? '' };
    default: {
      if (IGNORED_EVENTS.has(fields.hook_event_name ?? '')) return undefined;
      const isCall = 'tool_input' in payload && !('tool_response' in payload || 'error' in payload);
      return isCall ? { kind: 'call', call } : { kind: 'unknown', content: payload };
    }
  }
}

export function readClaudeStyleEvent(payload: JsonNode, resultFields: ResultFields): HookEvent | undefined {
  const fields = validate(payloadSchema, payload, { locate: () => 'the event' });
  const step = stepOf(fields, payload, resultFields);
  const logFiles = fields.transcript_path ? [fields.transcript_path] : [];
  return step && { sessionId: fields.session_id, cwd: fields.cwd || undefined, logFiles, step };
}

export function holdInClaudeStyle(verdict: 'ask' | 'deny', reason: string, payload: JsonNode): HookReply {
  const event = String(payload.hook_event_name);
  const decision = { permissionDecision: verdict, permissionDecisionReason: reason };
  if (CALL_EVENTS.has(event))
    return { output: { hookSpecificOutput: { hookEventName: event, ...decision } } };
  // An unknown event may not take this answer.
  const output = { hookSpecificOutput: { hookEventName: 'PreToolUse', ...decision } };
  return { output, error: reason, exitCode: 2 };
}
