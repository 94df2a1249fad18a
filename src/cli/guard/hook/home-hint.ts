import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { STORE_FILE } from '../../../store/index.ts';
import { quoteForShell } from '../../../util/index.ts';
import { defaultHookHome } from './relay.ts';

/** Hooks have another default state folder than other commands, which then seem to have lost their sessions. */
export function hookHomeHint(home: string): string[] {
  const hookHome = defaultHookHome();
  if (home === hookHome || !existsSync(join(hookHome, STORE_FILE))) return [];
  return [`For coding agents' hooks, add --home ${quoteForShell(hookHome)}`];
}
