import { recordOrEmpty, toJsonText } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import { codexLog } from '../../session-logs/index.ts';
import type { HookProtocol, ResultField } from '../protocol.ts';
import { holdInClaudeStyle, readClaudeStyleEvent } from './claude-style.ts';

/** A shell's result is text. That of an MCP tool is the server's whole answer. */
function resultFields(payload: JsonNode): ResultField[] {
  const response = recordOrEmpty(payload.tool_response);
  if (!Array.isArray(response.content)) return [[payload, 'tool_response']];
  return ['content', 'structuredContent'].filter((key) => response[key]).map((key) => [response, key]);
}

const AGENT_TOOLS = ['spawn_agent', 'wait_agent', 'interrupt_agent', 'list_agents', 'followup_task'];

/** A hook gets a tool's namespace and name with nothing between them. These are its names in a log and the gateway. */
const TOOL_NAMES = new Map([
  ...AGENT_TOOLS.map((name) => [`collaboration${name}`, name] as const),
  ...['collaboration__send_message', 'clock__sleep', 'clock__curr_time', 'web__run'].map(
    (name) => [name.replace('__', ''), name] as const,
  ),
  ...['create_goal', 'get_goal', 'update_goal'].map((name) => [name, `goals__${name}`] as const),
]);

export const codexHooks: HookProtocol = {
  read(payload) {
    const event = readClaudeStyleEvent(payload, resultFields);
    if (event && 'call' in event.step) {
      const { call } = event.step;
      call.tool = TOOL_NAMES.get(call.tool) ?? call.tool;
    }
    return event;
  },
  // Codex runs the call when a hook answers `ask`.
  canAsk: () => false,
  hold: holdInClaudeStyle,
  // Codex ignores `updatedToolOutput`. The model gets the reason of a blocked result in its place.
  replaceResult({ tool_response: response }) {
    const reason = typeof response === 'string' ? response : toJsonText(response);
    return { output: { decision: 'block', reason } };
  },
  notify: (systemMessage) => ({ output: { systemMessage } }),
  logFormat: codexLog,
};
