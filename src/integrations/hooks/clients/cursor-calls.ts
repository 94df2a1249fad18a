import { LRUCache } from 'lru-cache';
import type { ToolCall } from '../../../guard/index.ts';
import { hashJson, parseJson, recordOrEmpty } from '../../../util/index.ts';

// Cursor sends one call to `preToolUse`, and again to the event for its kind. The first has the call's id, and only
// the second names an MCP server. They are joined here, so that one approval lets the call past both. If this is
// lost, each is checked by itself.

const latestCalls = new LRUCache<string, ToolCall>({ max: 200 });
const serversByTool = new LRUCache<string, string>({ max: 1000 });

/** What both events say of a call. */
function keyOf(conversation: string, { tool, args }: ToolCall): string {
  const parsed = typeof args === 'string' ? parseJson(args) : undefined;
  const given = recordOrEmpty(parsed?.ok ? parsed.value : args);
  const target = tool === 'Shell' ? given.command : tool === 'Read' ? given.file_path : given;
  return hashJson([conversation, tool, target ?? null]);
}

/** `MCP:create_issue` gets the name that Claude Code would give it, so that one policy serves both. */
function withServer(call: ToolCall): ToolCall {
  const name = /^MCP:(.+)/s.exec(call.tool)?.[1];
  return name ? { ...call, tool: `mcp__${serversByTool.get(call.tool) ?? 'cursor'}__${name}` } : call;
}

/** The call of `preToolUse`, or of its result. */
export function generalCall(conversation: string, call: ToolCall): ToolCall {
  if (/^(?:Shell$|Read$|MCP:)/.test(call.tool)) latestCalls.set(keyOf(conversation, call), call);
  return withServer(call);
}

/** The call of an event for one kind of tool. */
export function specificCall(conversation: string, call: ToolCall, server?: string | null): ToolCall {
  if (server) serversByTool.set(call.tool, server);
  const general = latestCalls.get(keyOf(conversation, call));
  return withServer(general ?? call);
}
