import type { JsonNode } from '../../message-formats/index.ts';
import type { HookProtocol } from '../protocol.ts';
import { claudeCodeHooks } from './claude-code.ts';
import { codexHooks } from './codex.ts';
import { copilotHooks } from './copilot.ts';
import { cursorHooks } from './cursor.ts';
import { geminiHooks } from './gemini.ts';
import { openCodeHooks } from './opencode.ts';

export const HOOK_PROTOCOLS = {
  'claude-code': claudeCodeHooks,
  codex: codexHooks,
  gemini: geminiHooks,
  copilot: copilotHooks,
  opencode: openCodeHooks,
  cursor: cursorHooks,
} satisfies Record<string, HookProtocol>;

export type HookClient = keyof typeof HOOK_PROTOCOLS;

export const isHookClient = (name: string): name is HookClient => Object.hasOwn(HOOK_PROTOCOLS, name);

/** Cursor and Copilot CLI also run the hooks in Claude Code's settings, and send them their own payloads. */
export function senderOf(hook: HookClient, payload: JsonNode): HookClient {
  if (hook !== 'claude-code') return hook;
  if ('conversation_id' in payload && 'workspace_roots' in payload) return 'cursor';
  // Claude Code names its log in every event. Copilot CLI does so only at the end of a turn.
  const { timestamp, tool_use_id, transcript_path } = payload;
  const hasOtherLog = typeof transcript_path === 'string' && !/[/\\]events\.jsonl$/.test(transcript_path);
  return timestamp && !tool_use_id && !hasOtherLog ? 'copilot' : hook;
}
