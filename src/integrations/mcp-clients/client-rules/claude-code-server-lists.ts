import { matchesWildcard } from '../../../guard/index.ts';
import { recordOrEmpty } from '../../../util/index.ts';
import { listOrEmpty } from '../../client-settings/index.ts';
import { isRemoteEntry, type ServerEntry } from '../server-entry.ts';

const URL_PATTERN = /^([^:/]*):\/\/(?:[^/@]*@)?(\[[^\]]*\]|[^:/?]*)(?::([^/?]*))?(.*)$/;
const DEFAULT_PORTS: Record<string, string> = { 'http:': '80', 'https:': '443' };

/** Marks capitals, because `matchesWildcard` ignores letter case and a URL's path does not. */
const markCapitals = (text: string): string => text.replace(/[A-Z]/g, '\0$&');

/** A denial of a path also covers that path with any query. */
function matchesUrl(pattern: string, address: string, isDenial: boolean): boolean {
  const [, scheme, host = '', port, rest = ''] = URL_PATTERN.exec(pattern) ?? [];
  if (scheme === undefined || !URL.canParse(address)) return pattern === '*' || pattern === address;
  const url = new URL(address);
  const defaultPort = DEFAULT_PORTS[url.protocol] ?? '';
  const paths = [url.pathname + url.search, ...(isDenial ? [url.pathname] : [])];
  return (
    matchesWildcard(`${scheme}:`, url.protocol) &&
    matchesWildcard(host.replace(/\.$/, ''), url.hostname.replace(/\.$/, '')) &&
    matchesWildcard(port ?? (host.includes('*') ? '*' : defaultPort), url.port || defaultPort) &&
    (rest === '' || paths.some((path) => matchesWildcard(markCapitals(rest), markCapitals(path))))
  );
}

/** Matches one server against the items of Claude Code's `deniedMcpServers` and `allowedMcpServers`. */
export function serverMatcher(name: string, entry: ServerEntry, expand: (text: string) => string) {
  const isRemote = isRemoteEntry(entry);
  const expandAll = (words: unknown[]): string => JSON.stringify(words.map((word) => expand(String(word))));

  function matches(item: unknown, isDenial: boolean): boolean {
    const { serverName, serverCommand, serverUrl } = recordOrEmpty(item);
    if (serverName === name) return true;
    if (isRemote)
      return (
        typeof serverUrl === 'string' && matchesUrl(expand(serverUrl), expand(entry.url ?? ''), isDenial)
      );
    return expandAll(listOrEmpty(serverCommand)) === expandAll([entry.command ?? '', ...(entry.args ?? [])]);
  }

  /** A name counts only in a list that has no item of the server's own kind. */
  function isAllowedBy(list: unknown[]): boolean {
    const key = isRemote ? 'serverUrl' : 'serverCommand';
    const ofItsKind = list.filter((item) => key in recordOrEmpty(item));
    return (ofItsKind.length > 0 ? ofItsKind : list).some((item) => matches(item, false));
  }

  return { isAllowedBy, isDeniedBy: (item: unknown) => matches(item, true) };
}
