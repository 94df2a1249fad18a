import { basename, resolve } from 'node:path';
import type { Environment } from '../../../util/files/index.ts';
import { ClaudeCodeSwitches } from './claude-code.ts';
import { cursorSwitches } from './cursor.ts';
import { type Scope, type Site, serversFileOf } from '../locations.ts';
import type { Switches } from './client-rules.ts';

/** The scope of Claude Code for which `install` gives a servers file this name. */
function claudeCodeScopeOf(serversFile: string): Scope | undefined {
  const name = basename(serversFile);
  if (name === '.mcp.mantlet.json') return 'project';
  if (name === '.claude.mantlet.json') return 'user';
  return /^\.claude\..*-[\da-f]{8}\.mantlet\.json$/.test(name) ? 'local' : undefined;
}

/** For the servers in a client's own config. Claude Desktop has no switch for one server in any file of a known form. */
export async function switchesOf(site: Site, environment: Environment): Promise<Switches> {
  if (site.client === 'cursor') return cursorSwitches(site, environment);
  if (site.client === 'claude-desktop') return { whyOff: () => undefined, lostByMoving: () => undefined };
  const canDenyTools = claudeCodeScopeOf(serversFileOf(site)) !== undefined;
  return ClaudeCodeSwitches.read({ ...site, environment, canDenyTools });
}

/** For the servers behind a proxy that is starting. Claude Code's settings can still name them, as an administrator's may. */
export async function switchesAtStart(
  serversFile: string,
  environment: Environment,
): Promise<ClaudeCodeSwitches | undefined> {
  const scope = claudeCodeScopeOf(serversFile);
  return (
    scope && ClaudeCodeSwitches.read({ scope, file: resolve(serversFile), environment, isStarting: true })
  );
}
