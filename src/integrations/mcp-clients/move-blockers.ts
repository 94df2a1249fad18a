import type { Environment } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import type { Jsonc, Property } from '../client-settings/jsonc.ts';
import { isRemote, isSwitchedOff, resolveEntry, unsupported, type WrittenEntry } from './server-entry.ts';
import type { Site } from './locations.ts';
import type { Obstacle, Switches } from './client-rules/client-rules.ts';
import { UnsetVariableError } from './variables.ts';

export interface ObstacleOptions {
  site: Site;
  document: Jsonc;
  environment: Environment;
  switches: Switches;
  /** The user vouches that remote servers without headers need no sign-in. */
  remote?: boolean;
}

const SIGN_IN_KEYS = ['oauth', 'auth', 'headersHelper'];
const LOOPBACK = /^https?:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])(?::[^/@]*)?(?:[/?]|$)/i;

/** All that Claude Desktop hands to a server, and so to the proxy. */
const DESKTOP_VARIABLES = /^(?:HOME|LOGNAME|PATH|SHELL|TERM|USER\w*|\w*APPDATA|TEMP)$/i;

function remoteObstacle(entry: WrittenEntry, url: string, remote = false): Obstacle | undefined {
  const signIn = SIGN_IN_KEYS.find((key) => entry[key]);
  if (signIn) {
    return {
      problem: `it signs in through "${signIn}", and the proxy sends only fixed headers`,
      fix: `If it takes a token, put that in "headers" and remove "${signIn}".`,
    };
  }
  // Without a type, Cursor falls back to SSE by itself.
  if (!entry.type && /\/sse\/?(?:\?|$)/.test(url)) return unsupported({ ...entry, type: 'sse' });
  if (remote || LOOPBACK.test(url) || Object.keys(entry.headers ?? {}).length > 0) return undefined;
  return {
    problem: 'it is remote and has no headers, so it may need OAuth, which the proxy does not do',
    fix: 'If it needs no sign-in, install with --remote. If it takes a token, put that in "headers".',
  };
}

/** Says that a server is switched off, and by what. */
export function offNotice(name: string, entry: WrittenEntry, switches: Switches): string | undefined {
  const why = switches.whyOff(name, entry);
  return why ? `is switched off: ${why}` : isSwitchedOff(entry) ? 'is switched off' : undefined;
}

/** `unset` is for a server that can move, but that needs a variable which this shell lacks. */
export async function obstacleTo(
  server: Property,
  entry: WrittenEntry,
  { site, document, environment, switches, remote }: ObstacleOptions,
): Promise<{ obstacle?: Obstacle; unset?: UnsetVariableError }> {
  const off = offNotice(server.name, entry, switches);
  if (off) return { obstacle: { problem: `it ${off}`, fix: 'Once it is on, install again.' } };
  if (
    site.client === 'cursor' &&
    site.scope === 'user' &&
    /\$\{workspaceFolder/.test(JSON.stringify(entry))
  ) {
    const problem = 'it depends on the open workspace, which only Cursor knows';
    return { obstacle: { problem, fix: "Move it to the project's .cursor/mcp.json." } };
  }
  const obstacle = unsupported(entry) ?? switches.lostByMoving(server.name);
  if (obstacle) return { obstacle };

  const isDesktop = site.client === 'claude-desktop';
  const given = Object.entries(environment).filter(([name]) => !isDesktop || DESKTOP_VARIABLES.test(name));
  const remoteAt = (url: string) => (isRemote(entry) ? remoteObstacle(entry, url, remote) : undefined);
  try {
    const resolved = await resolveEntry(document, server, Object.fromEntries(given));
    return { obstacle: remoteAt(resolved.kind === 'http' ? resolved.url : '') };
  } catch (error) {
    if (!(error instanceof MantletError)) throw error;
    if (error instanceof UnsetVariableError && !isDesktop)
      return { obstacle: remoteAt(entry.url ?? ''), unset: error };
    // The proxy would leave it out, where its client may be able to start it.
    const problem = error.shortMessage.split(`server "${server.name}": `).at(-1)?.replace(/\.$/, '') ?? '';
    const fix = error instanceof UnsetVariableError ? 'Give it a value in the server\'s "env".' : error.hint;
    return { obstacle: { problem, fix: fix ?? '' } };
  }
}
