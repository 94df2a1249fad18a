import { keysOf } from '../../../util/index.ts';
import type { ClientSetup } from '../client-setup.ts';
import { claudeCodeSetup } from './claude-code.ts';
import { codexSetup } from './codex.ts';

export const CLIENT_SETUPS = {
  'claude-code': claudeCodeSetup,
  codex: codexSetup,
} satisfies Record<string, ClientSetup>;

export type CodingAgent = keyof typeof CLIENT_SETUPS;
export const CODING_AGENTS = keysOf(CLIENT_SETUPS);
