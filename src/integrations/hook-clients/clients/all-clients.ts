import { keysOf } from '../../../util/index.ts';
import type { ClientSetup } from '../client-setup.ts';
import { claudeCodeSetup } from './claude-code.ts';
import { codexSetup } from './codex.ts';
import { copilotSetup } from './copilot.ts';
import { cursorSetup } from './cursor.ts';
import { geminiSetup } from './gemini.ts';
import { openCodeSetup } from './opencode.ts';

export const CLIENT_SETUPS = {
  'claude-code': claudeCodeSetup,
  codex: codexSetup,
  gemini: geminiSetup,
  copilot: copilotSetup,
  opencode: openCodeSetup,
  cursor: cursorSetup,
} satisfies Record<string, ClientSetup>;

export type SetupClient = keyof typeof CLIENT_SETUPS;
export const SETUP_CLIENTS = keysOf(CLIENT_SETUPS);
