// The tools and prompts of all servers share one list. A name that two servers have becomes `SERVER__NAME`.
import { isDeepStrictEqual } from 'node:util';
import { matchesWildcard, type Policy } from '../../../guard/index.ts';

export function prefixOf(server: string): string {
  return `${server.replace(/[^\w-]+/g, '_')}__`;
}

/** Maps by the name that the client sees. A shared name is prefixed for both servers, so neither can pose as the other. */
export function byShownName<Item extends { name: string; server: { prefix: string } }>(
  items: Item[],
  needsPrefix: (item: Item) => boolean = () => false,
): Map<string, Item> {
  const owners = new Map<string, Set<unknown>>();
  for (const { name, server } of items) {
    for (const claimed of [name, server.prefix + name])
      owners.set(claimed, (owners.get(claimed) ?? new Set()).add(server));
  }
  const shown = new Map<string, Item>();
  for (const item of items) {
    const isBare = owners.get(item.name)?.size === 1 && !needsPrefix(item);
    const name = isBare ? item.name : item.server.prefix + item.name;
    if (!shown.has(name)) shown.set(name, item);
  }
  return shown;
}

/**
 * Copies each tool's rule and confidentiality to its prefixed name, so that a name clash does not remove them.
 * Trust is not copied, or a server could gain it by taking a trusted tool's name.
 */
export function withPrefixedTools(policy: Policy, servers: string[]): Policy {
  const { tools = {}, confidentialSources = [] } = policy;
  const prefixes = servers.map(prefixOf);
  const patterns = [...Object.keys(tools), ...confidentialSources];
  const isUsed = (prefix: string): boolean => patterns.some((pattern) => pattern.startsWith(prefix));
  if (servers.length < 2 && !prefixes.some(isUsed)) return policy;
  const rules = Object.entries(tools);
  const prefixed = prefixes.flatMap((prefix) => rules.map(([name, rule]) => [prefix + name, rule]));
  return {
    ...policy,
    tools: { ...Object.fromEntries(prefixed), ...tools },
    confidentialSources: ['', ...prefixes].flatMap((prefix) =>
      confidentialSources.map((name) => prefix + name),
    ),
  };
}

/**
 * Whether the policy mentions a tool only under its prefixed name. Such a tool keeps that name when the other
 * server is left out or drops its tool, since the rule would otherwise stop matching.
 */
export function isNamedWithPrefix(
  { tools = {}, confidentialSources = [] }: Pick<Policy, 'tools' | 'confidentialSources'>,
  prefix: string,
  name: string,
): boolean {
  const confidential = Object.fromEntries(confidentialSources.map((pattern) => [pattern, true]));
  return [tools, confidential].some((rules) =>
    Object.entries(rules).some(
      ([pattern, rule]) =>
        pattern.startsWith(prefix) &&
        matchesWildcard(pattern, prefix + name) &&
        !matchesWildcard(pattern, name) &&
        // `withPrefixedTools` copies each rule for a bare name.
        !isDeepStrictEqual(rule, rules[pattern.slice(prefix.length)]),
    ),
  );
}
