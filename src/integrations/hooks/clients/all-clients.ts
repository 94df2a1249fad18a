import type { HookProtocol } from '../protocol.ts';
import { claudeCodeHooks } from './claude-code.ts';
import { codexHooks } from './codex.ts';

export const HOOK_PROTOCOLS = {
  'claude-code': claudeCodeHooks,
  codex: codexHooks,
} satisfies Record<string, HookProtocol>;

export type HookClient = keyof typeof HOOK_PROTOCOLS;

export const isHookClient = (name: string): name is HookClient => Object.hasOwn(HOOK_PROTOCOLS, name);
