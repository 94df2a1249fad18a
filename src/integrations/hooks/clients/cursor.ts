import { join, resolve } from 'node:path';
import { z } from 'zod';
import { markUntrusted } from '../../../guard/index.ts';
import { validate, wordSet } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import type { HookEvent, HookProtocol } from '../protocol.ts';
import { generalCall, specificCall } from './cursor-calls.ts';
import { readCursorResult, readFileContent, readNamedFile } from './cursor-results.ts';

// Follows cursor.com/docs/hooks. No test runs the client itself.

const payloadSchema = z.object({
  conversation_id: z.string().min(1),
  workspace_roots: z.array(z.string()).nullish(),
  cwd: z.string().nullish(),
  prompt: z.string().nullish(),
  attachments: z.array(z.object({ file_path: z.string().optional() })).nullish(),
  text: z.string().nullish(),
  tool_name: z.string().optional(),
  tool_use_id: z.string().nullish(),
  mcp_server_name: z.string().nullish(),
  failure_type: z.string().nullish(),
});
type Payload = z.output<typeof payloadSchema>;

const IGNORED_EVENTS = wordSet(`sessionEnd stop preCompact subagentStart subagentStop afterAgentThought
  afterFileEdit beforeTabFileRead afterTabFileEdit workspaceOpen`);

/** A hook from Claude Code's settings may get the event under Claude Code's name. */
function eventNameOf({ hook_event_name: name }: JsonNode): string {
  if (name === 'UserPromptSubmit') return 'beforeSubmitPrompt';
  return String(name).replace(/^[A-Z]/, (letter) => letter.toLowerCase());
}

/** On Windows, a root is written `/c:/work`. */
const workspaceOf = ({ workspace_roots }: Payload) => workspace_roots?.[0]?.replace(/^\/(?=[a-z]:)/i, '');

/** A prompt only names its files and rules. A rule may be named without its folder. */
function promptOf(fields: Payload): Pick<HookEvent, 'step' | 'unseen'> {
  const root = workspaceOf(fields) ?? '';
  const files = (fields.attachments ?? []).map(
    ({ file_path: path = '' }) =>
      readNamedFile(resolve(root, path)) ?? readNamedFile(join(root, '.cursor', 'rules', path)),
  );
  const text = [fields.prompt ?? '', ...files.flatMap((file) => (file ? markUntrusted(file) : []))].join(
    '\n',
  );
  const unseen = files.includes(undefined) ? 'an attachment of the prompt' : undefined;
  return { step: { kind: 'prompt', text, source: 'user' }, unseen };
}

function readStep(fields: Payload, payload: JsonNode): Pick<HookEvent, 'step' | 'unseen'> | undefined {
  const { conversation_id: conversation, tool_name: tool = '', tool_use_id: id } = fields;
  const { tool_input: args, command, file_path } = payload;
  const call = () => generalCall(conversation, { id: id ?? undefined, tool, args });
  const shellCall = () => specificCall(conversation, { tool: 'Shell', args: { command } });
  const mcpCall = () =>
    specificCall(conversation, { tool: tool.replace(/^(?:MCP:)?/, 'MCP:'), args }, fields.mcp_server_name);
  switch (eventNameOf(payload)) {
    case 'sessionStart':
      return { step: { kind: 'start' } };
    case 'beforeSubmitPrompt':
      return promptOf(fields);
    case 'preToolUse':
      return {
        step: { kind: 'call', call: call() },
        unseen: tool === 'Task' ? "a sub-agent's work" : undefined,
      };
    case 'beforeShellExecution':
      return { step: { kind: 'call', call: shellCall() } };
    case 'beforeMCPExecution':
      return { step: { kind: 'call', call: mcpCall() } };
    case 'beforeReadFile': {
      const read = specificCall(conversation, { tool: 'Read', args: { file_path } });
      return readFileContent(read, payload);
    }
    case 'postToolUse':
      return readCursorResult(call(), payload, 'tool_output');
    case 'postToolUseFailure':
      // The message of a denied call is the hook's own reason.
      if (fields.failure_type === 'permission_denied') return undefined;
      return { step: { kind: 'result', call: call(), fields: [[payload, 'error_message']] } };
    case 'afterShellExecution':
      return { step: { kind: 'result', call: shellCall(), fields: [[payload, 'output']] } };
    case 'afterMCPExecution':
      return readCursorResult(mcpCall(), payload, 'result_json');
    case 'afterAgentResponse':
      return { step: { kind: 'answer', text: fields.text ?? '' } };
    default: {
      const isCall = 'tool_input' in payload && !('tool_output' in payload);
      return { step: isCall ? { kind: 'call', call: call() } : { kind: 'unknown', content: payload } };
    }
  }
}

export const cursorHooks: HookProtocol = {
  read(payload) {
    if (IGNORED_EVENTS.has(eventNameOf(payload))) return undefined;
    const fields = validate(payloadSchema, payload, { locate: () => 'the event' });
    const read = readStep(fields, payload);

    const folders = { workspace: workspaceOf(fields), cwd: fields.cwd || undefined };
    // A sub-agent's conversation has no link to its parent's. It has no prompt either, so it counts as begun unseen.
    return read && { sessionId: fields.conversation_id, ...folders, ...read };
  },
  // `preToolUse` ignores `ask`. So does the shell's event in Auto-review mode, and no payload gives the mode.
  canAsk: () => false,
  hold: (_verdict, reason) => ({
    output: { permission: 'deny', user_message: reason, agent_message: reason },
  }),
  replaceResult(payload) {
    const isMcp = eventNameOf(payload) === 'postToolUse' && String(payload.tool_name).startsWith('MCP:');
    return isMcp ? { output: { updated_mcp_tool_output: payload.tool_output } } : undefined;
  },
};
