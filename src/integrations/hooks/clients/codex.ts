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

export const codexHooks: HookProtocol = {
  read: (payload) => readClaudeStyleEvent(payload, resultFields),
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
