import type { Environment } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import type { ClientConfig, ConfiguredServer } from './client-config.ts';
import { claudeCodeRules } from './client-rules/claude-code.ts';
import type { ClientRules } from './client-rules/client-rules.ts';
import { cursorRules } from './client-rules/cursor.ts';
import {
  isEntryDisabled,
  isRemoteEntry,
  type MoveBlocker,
  resolveServerEntry,
  type ServerEntry,
  whyUnsupported,
} from './server-entry.ts';
import { UnsetVariableError } from './variables.ts';

const SIGN_IN_KEYS = ['oauth', 'auth', 'headersHelper'];
const LOOPBACK_URL = /^https?:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])(?::[^/@]*)?(?:[/?]|$)/i;
/** The only variables that Claude Desktop passes to a server, and so to the proxy. */
const DESKTOP_VARIABLES = /^(?:HOME|LOGNAME|PATH|SHELL|TERM|USER\w*|\w*APPDATA|TEMP)$/i;

/** Claude Desktop keeps its settings for single servers in no file of a known format. */
export async function readClientRules(config: ClientConfig, environment: Environment) {
  if (config.client === 'cursor') return cursorRules(config, environment);
  return config.client === 'claude-code' ? claudeCodeRules(config, environment) : undefined;
}

/** If a server is switched off, returns the end of a sentence that says so, and by what. */
export function disabledNotice({ name, entry }: ConfiguredServer, rules?: ClientRules): string | undefined {
  const reason = rules?.whyDisabled(name, entry);
  return reason ? `is switched off: ${reason}` : isEntryDisabled(entry) ? 'is switched off' : undefined;
}

/** With `remote`, the user confirms that remote servers without headers need no sign-in. */
function remoteBlocker(entry: ServerEntry, url: string, remote?: boolean): MoveBlocker | undefined {
  if (!isRemoteEntry(entry)) return undefined;
  const signIn = SIGN_IN_KEYS.find((key) => entry[key]);
  if (signIn) {
    const problem = `it signs in through "${signIn}", and the proxy sends only fixed headers`;
    return { problem, fix: `If it takes a token, put that in "headers" and remove "${signIn}".` };
  }
  // Without a type, Cursor falls back to SSE by itself.
  if (!entry.type && /\/sse\/?(?:\?|$)/.test(url)) return whyUnsupported({ ...entry, type: 'sse' });
  if (remote || LOOPBACK_URL.test(url) || Object.keys(entry.headers ?? {}).length > 0) return undefined;
  return {
    problem: 'it is remote and has no headers, so it may need OAuth, which the proxy does not do',
    fix: 'If it needs no sign-in, install with --remote. If it takes a token, put that in "headers".',
  };
}

/** Says why a server cannot go behind the proxy. `unset` is for one that can, but needs a variable that is not set. */
export async function checkMove(
  server: ConfiguredServer,
  { client, scope }: ClientConfig,
  rules: ClientRules | undefined,
  { environment, remote }: { environment: Environment; remote?: boolean },
): Promise<{ blocker?: MoveBlocker; unset?: UnsetVariableError }> {
  const { name, entry } = server;
  const disabled = disabledNotice(server, rules);
  if (disabled) return { blocker: { problem: `it ${disabled}`, fix: 'Once it is on, install again.' } };
  if (client === 'cursor' && scope === 'user' && /\$\{workspaceFolder/.test(JSON.stringify(entry))) {
    const problem = 'it depends on the open workspace, which only Cursor knows';
    return { blocker: { problem, fix: "Move it to the project's .cursor/mcp.json." } };
  }
  const blocker = whyUnsupported(entry) ?? rules?.lostByMoving(name);
  if (blocker) return { blocker };

  const isDesktop = client === 'claude-desktop';
  const passed = Object.entries(environment).filter(([key]) => !isDesktop || DESKTOP_VARIABLES.test(key));
  try {
    const resolved = await resolveServerEntry(server, Object.fromEntries(passed));
    return { blocker: remoteBlocker(entry, resolved.kind === 'http' ? resolved.url : '', remote) };
  } catch (error) {
    if (!(error instanceof MantletError)) throw error;
    if (error instanceof UnsetVariableError && !isDesktop)
      return { blocker: remoteBlocker(entry, entry.url ?? '', remote), unset: error };
    // The proxy would leave this server out, although its client may be able to start it.
    const problem = error.shortMessage.split(`server "${name}": `).at(-1)?.replace(/\.$/, '') ?? '';
    const fix = error instanceof UnsetVariableError ? 'Give it a value in the server\'s "env".' : error.hint;
    return { blocker: { problem, fix: fix ?? '' } };
  }
}
