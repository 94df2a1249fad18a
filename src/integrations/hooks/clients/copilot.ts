import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { ToolCall } from '../../../guard/index.ts';
import { recordOrEmpty, validate } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import { copilotLog } from '../../session-logs/index.ts';
import type { HookProtocol, HookStep, ResultField } from '../protocol.ts';
import { copilotLogFile, lastCopilotAnswer, waitUntilWritten } from './copilot-log.ts';
import { unwrappedField } from './result-fields.ts';

// A hook that is registered under a camelCase name gets camelCase fields and no event name. Under a PascalCase name,
// as in Claude Code's settings, it gets snake_case fields and Claude Code's names for the tools.

const payloadSchema = z.object({
  sessionId: z.string().min(1),
  parentAgentId: z.string().nullish(),
  timestamp: z.union([z.number(), z.string()]).nullish(),
  cwd: z.string().nullish(),
  transcriptPath: z.string().nullish(),
  prompt: z.string().nullish(),
  toolName: z.string().optional(),
  toolUseId: z.string().nullish(),
});
type Payload = z.output<typeof payloadSchema>;

/** Each of these fields is only in events that give the model nothing new. */
const IGNORED_FIELDS = ['transformedPrompt', 'agentName', 'notificationType', 'trigger', 'reason', 'error'];
/** In autopilot, the client submits this prompt itself. */
const AUTOPILOT_PROMPT = /^You have not yet marked the task as complete using the task_complete tool\./;

const SHELL = process.platform === 'win32' ? 'powershell' : 'bash';
const TOOL_NAMES = new Map([
  ...Object.entries({ Bash: SHELL, Read: 'view', Write: 'create', Edit: 'edit', Agent: 'task' }),
  // It reaches only the session's own to-do list, and the guard would take it for a real database.
  ['sql', 'copilot_session_sql'],
]);
const EDIT_TOOL = /^(?:create|edit|apply_patch)$/;
const SHELL_STATUS = /\n?<(?:shellId: \d+ completed|exited) with exit code \d+>$/;

/**
 * A sub-agent has a session id of its own, and names only its parent. If this is lost, a sub-agent's sub-agent gets a
 * session of its own, whose start was not seen.
 */
const sessionOfSubAgent = new LRUCache<string, string>({ max: 1000 });

function sessionOf({ sessionId, parentAgentId }: Payload): string {
  if (!parentAgentId) return sessionId;
  const session = sessionOfSubAgent.get(parentAgentId) ?? parentAgentId;
  sessionOfSubAgent.set(sessionId, session);
  return session;
}

function withCamelCaseKeys(node: JsonNode): JsonNode {
  const camelCase = (key: string) => key.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(node).map(([key, value]) => [camelCase(key), value]));
}

/** The arguments are an object, its JSON text, or for `apply_patch` the patch itself. */
function callOf({ toolName = '', toolUseId }: Payload, args: unknown): ToolCall {
  const id = toolUseId ?? undefined;
  const tool = TOOL_NAMES.get(toolName) ?? toolName;
  const isPatch = EDIT_TOOL.test(tool) && typeof args === 'string' && !/^\s*\{/.test(args);
  return isPatch ? { id, tool: 'apply_patch', args: { input: args } } : { id, tool, args };
}

function resultOf(payload: JsonNode): { result: JsonNode; key: string } {
  const result = recordOrEmpty(payload.toolResult ?? payload.tool_result);
  return { result, key: 'text_result_for_llm' in result ? 'text_result_for_llm' : 'textResultForLlm' };
}

function resultStep(call: ToolCall, payload: JsonNode, given: unknown): HookStep | undefined {
  const { result, key } = resultOf(payload);
  const type = result.resultType ?? result.result_type;
  // A result would be taken to show that the person agreed to the call.
  if (type === 'denied' || type === 'rejected') return undefined;
  if (type === 'success' && EDIT_TOOL.test(call.tool)) return { kind: 'result', call, fields: [] };
  const fields: ResultField[] =
    key in result ? unwrappedField(result, key, { tail: SHELL_STATUS }) : [[{ given }, 'given']];
  return { kind: 'result', call, fields };
}

function stepOf(fields: Payload, event: JsonNode, payload: JsonNode): HookStep | undefined {
  const isSubAgent = !!fields.parentAgentId;
  if (fields.toolName !== undefined) {
    const call = callOf(fields, event.toolArgs ?? event.toolInput);
    const result = event.toolResult ?? event.toolResponse ?? event.error;
    if (result !== undefined) return resultStep(call, payload, result);
    return { kind: 'call', call, hook: 'toolName' in payload ? 'camelCase' : 'PascalCase' };
  }
  if (IGNORED_FIELDS.some((field) => field in event)) return undefined;
  if (typeof fields.prompt === 'string') {
    if (AUTOPILOT_PROMPT.test(fields.prompt)) return undefined;
    return { kind: 'prompt', text: fields.prompt, source: isSubAgent ? 'agent' : 'user' };
  }
  if ('source' in event) return isSubAgent ? undefined : { kind: 'start' };
  if (!('stopReason' in event || 'stopHookActive' in event)) return { kind: 'unknown', content: payload };
  return isSubAgent ? undefined : { kind: 'answer', text: lastCopilotAnswer(fields.transcriptPath ?? '') };
}

export const copilotHooks: HookProtocol = {
  async waitForLog(payload) {
    const event = withCamelCaseKeys(payload);
    const { data: fields } = payloadSchema.safeParse(event);
    const isCall = 'toolName' in event && !('toolResult' in event || 'error' in event);
    if (fields?.timestamp && (isCall || 'stopReason' in event))
      await waitUntilWritten(copilotLogFile(sessionOf(fields)), new Date(fields.timestamp).getTime());
  },
  read(payload) {
    const event = withCamelCaseKeys(payload);
    const fields = validate(payloadSchema, event, { locate: () => 'the event' });
    const step = stepOf(fields, event, payload);
    if (!step) return undefined;
    const sessionId = sessionOf(fields);
    const hasPast = !!fields.parentAgentId || event.source === 'resume';
    return { sessionId, cwd: fields.cwd || undefined, logFiles: [copilotLogFile(sessionId)], hasPast, step };
  },
  // The dialog is shown even if all tools are allowed. With nobody to ask, the call is denied.
  canAsk: () => true,
  hold(permissionDecision, permissionDecisionReason, payload) {
    const decision = { permissionDecision, permissionDecisionReason };
    // VS Code runs these hooks too, and takes only Claude Code's form of the answer.
    const hookSpecificOutput = { hookEventName: 'PreToolUse', ...decision };
    return { output: 'hook_event_name' in payload ? { ...decision, hookSpecificOutput } : decision };
  },
  replaceResult(payload) {
    const { result, key } = resultOf(payload);
    if (typeof result[key] !== 'string') return undefined;
    const resultType = result.resultType ?? result.result_type;
    return { output: { modifiedResult: { resultType, textResultForLlm: result[key] } } };
  },
  logFormat: copilotLog,
};
