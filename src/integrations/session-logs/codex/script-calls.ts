import { fileURLToPath } from 'node:url';
import type { ToolCall } from '../../../guard/index.ts';
import { recordOrEmpty } from '../../../util/index.ts';
import { type JsonNode, nodeAt, textAt } from '../../message-formats/index.ts';

function patchOf(changes: JsonNode): string {
  const files = Object.entries(changes).map(([path, value]) => {
    const { type, content, unified_diff: diff, move_path: target } = recordOrEmpty(value);
    if (type === 'delete') return `*** Delete File: ${path}`;
    if (type === 'add') return `*** Add File: ${path}\n${String(content).trimEnd().replace(/^/gm, '+')}`;
    return `*** Update File: ${path}\n${target ? `*** Move to: ${target}\n` : ''}${String(diff).trimEnd()}`;
  });
  return ['*** Begin Patch', ...files, '*** End Patch'].join('\n');
}

/** A call that a script made, from the event that Codex logs when it ends. */
export function readScriptCall(item: JsonNode): { call: ToolCall; result: unknown } | undefined {
  const id = textAt(item, 'id');
  if (item.type === 'CommandExecution') {
    const workdir = textAt(item, 'cwd').replace(/^file:.*/, (url) => fileURLToPath(url)) || undefined;
    const call = { id, tool: 'shell', args: { command: item.command, workdir } };
    return { call, result: item.aggregated_output };
  }
  if (item.type === 'FileChange')
    return {
      call: { id, tool: 'apply_patch', args: { input: patchOf(nodeAt(item, 'changes')) } },
      result: item.stdout,
    };
  if (item.type !== 'McpToolCall') return undefined;
  const call = { id, tool: `mcp__${item.server}__${item.tool}`, args: item.arguments };
  return { call, result: recordOrEmpty(item.result).content };
}
