import { matchesWildcard } from '../../../guard/index.ts';
import { listOf, recordOf } from '../../client-settings/read-settings.ts';

/** The entries of Claude Code's `allowedMcpServers` and `deniedMcpServers`. */

/** A server's command line or its address. */
export type Launch = { name: string } & ({ command: string[] } | { url: string });

/** Fills in the variables of an entry. */
type Expand = (text: string) => string;

const URL_PATTERN = /^([^:/]*):\/\/(?:[^/@]*@)?(\[[^\]]*\]|[^:/?]*)(?::([^/?]*))?(.*)$/;
const DEFAULT_PORTS: Record<string, string> = { 'http:': '80', 'https:': '443' };

/** `matchesWildcard` ignores case, and a path does not. */
const withCase = (text: string): string => text.replace(/[A-Z]/g, '\0$&');

/** A denial of a path also covers it with any query. */
function matchesUrl(pattern: string, address: string, isDenial: boolean): boolean {
  const [, scheme, host = '', port, rest = ''] = URL_PATTERN.exec(pattern) ?? [];
  if (scheme === undefined || !URL.canParse(address)) return pattern === '*' || pattern === address;
  const { protocol, hostname, port: ownPort, pathname, search } = new URL(address);
  const usualPort = DEFAULT_PORTS[protocol] ?? '';
  return (
    matchesWildcard(`${scheme}:`, protocol) &&
    matchesWildcard(host.replace(/\.$/, ''), hostname.replace(/\.$/, '')) &&
    matchesWildcard(port ?? (host.includes('*') ? '*' : usualPort), ownPort || usualPort) &&
    (rest === '' ||
      [pathname + search, ...(isDenial ? [pathname] : [])].some((path) =>
        matchesWildcard(withCase(rest), withCase(path)),
      ))
  );
}

function matches(entry: unknown, launch: Launch, expand: Expand, isDenial: boolean): boolean {
  const { serverName, serverCommand, serverUrl } = recordOf(entry);
  if (serverName === launch.name) return true;
  if ('url' in launch)
    return typeof serverUrl === 'string' && matchesUrl(expand(serverUrl), launch.url, isDenial);
  const words = listOf(serverCommand).map((word) => expand(String(word)));
  return JSON.stringify(words) === JSON.stringify(launch.command);
}

export function isDenied(entry: unknown, launch: Launch, expand: Expand): boolean {
  return matches(entry, launch, expand, true);
}

/** A name counts only in a list that has no entry of the server's own kind. */
export function isAllowed(list: unknown[], launch: Launch, expand: Expand): boolean {
  const ofItsKind = list.filter(
    (entry) => ('url' in launch ? 'serverUrl' : 'serverCommand') in recordOf(entry),
  );
  return (ofItsKind.length > 0 ? ofItsKind : list).some((entry) => matches(entry, launch, expand, false));
}
