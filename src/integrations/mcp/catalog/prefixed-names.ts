import { isDeepStrictEqual } from 'node:util';
import { matchesWildcard, type Policy } from '../../../guard/index.ts';

/** Several servers' tools and prompts in one list. A name is kept, unless two servers have it. */

export function prefixOf(server: string): string {
  return `${server.replace(/[^\w-]+/g, '_')}__`;
}

/** By the name that the client sees. No server gets a bare name that another has too, so none can stand in for another. */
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
 * A rule for a tool, and its being confidential, hold under its prefixed name too, so that a clash of names cannot
 * shake them off. Trust does not, or a server could earn it by taking a trusted tool's name.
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
 * Whether the policy says something of a tool under its prefixed name only. Such a tool keeps that name when the other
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
