import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { matchesWildcard } from '../../../guard/index.ts';
import type { Environment } from '../../../util/files/index.ts';
import { distinct, recordOrEmpty } from '../../../util/index.ts';
import { type ClientSettings, listOrEmpty, projectFolders } from '../../client-settings/index.ts';
import { type ConfigLocation, type ConfigScope, proxyEntryName, serversFileOf } from '../locations.ts';
import type { MoveBlocker, ServerEntry } from '../server-entry.ts';
import { expandVariables, UnsetVariableError } from '../variables.ts';
import { serverMatcher } from './claude-code-server-lists.ts';
import { readClaudeCodeSettings } from './claude-code-settings.ts';
import { type ClientRules, NOT_APPROVED, ruleToRewrite } from './client-rules.ts';

const SCOPES_NARROWEST_FIRST: ConfigScope[] = ['local', 'project', 'user'];

/** Spells a name as Claude Code does within the names of tools. */
const normalized = (name: unknown): string => String(name).replace(/[^\w-]/g, '_');
const toolPrefixOf = (server: string): string => `mcp__${normalized(server)}`;

/** Whether a permission rule, such as `mcp__mail__send`, would stop matching if the tools came from another server. */
function namesServer(rule: string, name: string): boolean {
  const [, server = '*'] = rule.split('__');
  return (
    `${rule}__`.startsWith(`${toolPrefixOf(name)}__`) ||
    (server !== '*' && matchesWildcard(server, normalized(name)))
  );
}

/** Returns the scope of Claude Code for which `install` gives a servers file this name. */
function scopeOfServersFile(file: string): ConfigScope | undefined {
  const name = basename(file);
  if (name === '.mcp.mantlet.json') return 'project';
  if (name === '.claude.mantlet.json') return 'user';
  return /^\.claude\..*-[\da-f]{8}\.mantlet\.json$/.test(name) ? 'local' : undefined;
}

/** Reads the rules for the servers behind a starting proxy. An administrator's settings may still name them. */
export async function claudeCodeRulesAtStart(serversFile: string, environment: Environment) {
  const scope = scopeOfServersFile(serversFile);
  if (!scope) return undefined;
  return claudeCodeRules({ client: 'claude-code', scope, file: resolve(serversFile) }, environment, false);
}

/** At install time, the user's servers are subject to the settings of all projects. */
export async function claudeCodeRules(
  location: ConfigLocation,
  environment: Environment,
  allProjects = location.scope === 'user',
): Promise<ClientRules & { isToolDenied(server: string, tool: string): boolean }> {
  const { scope, file } = location;
  const folders = distinct([...projectFolders(), ...(scope === 'project' ? [dirname(file)] : [])]);
  const settings = await readClaudeCodeSettings(folders, environment, allProjects);
  const { all, own, managed, managedServersFile, serverNames } = settings;

  const permissionRules = (kind: 'deny' | 'ask') =>
    all.flatMap(({ source, values }) =>
      listOrEmpty(recordOrEmpty(values.permissions)[kind])
        .map((rule) => ({ text: String(rule).trim(), source }))
        .filter(({ text }) => text.startsWith('mcp__')),
    );
  const denials = permissionRules('deny');
  const scopesWith = (name: string): ConfigScope[] =>
    SCOPES_NARROWEST_FIRST.filter((other) => other === scope || serverNames[other].includes(name));

  /** Claude Code leaves a text as it is written if one of its variables is not set. */
  function expand(text: string): string {
    try {
      return expandVariables(text, { file, environment, location: '' });
    } catch (error) {
      if (error instanceof UnsetVariableError) return text;
      throw error;
    }
  }

  function whyListed(key: string, matches: (item: unknown) => boolean): string | undefined {
    const found = all.find(({ values }) => listOrEmpty(values[key]).some(matches));
    return found && `"${key}" in ${found.source} has it`;
  }

  function whyNotAllowed(isAllowedBy: (list: unknown[]) => boolean): string | undefined {
    if (existsSync(managedServersFile)) return `only the servers of ${managedServersFile} may start`;
    for (const { source, values } of managed.flat()) {
      const locked = values.strictPluginOnlyCustomization;
      if (locked === true || listOrEmpty(locked).includes('mcp'))
        return `${source} lets only plugins add servers`;
    }
    const hasList = ({ values }: ClientSettings): boolean => values.allowedMcpServers !== undefined;
    const isManagedOnly = managed.flat().some(({ values }) => values.allowManagedMcpServersOnly === true);
    const highest = managed.find((files) => files.some(hasList)) ?? [];
    const lists = [...highest, ...(isManagedOnly ? [] : own)].filter(hasList);
    if (!lists[0] || isAllowedBy(lists.flatMap(({ values }) => listOrEmpty(values.allowedMcpServers))))
      return undefined;
    return `"allowedMcpServers" in ${lists[0].source} does not have it`;
  }

  function whyDisabled(name: string, entry: ServerEntry): string | undefined {
    const { isDeniedBy, isAllowedBy } = serverMatcher(name, entry, expand);
    const rule = denials.find(({ text }) => text.replace(/__\*$/, '') === toolPrefixOf(name));
    const [winner] = scopesWith(name);
    const isNamed = (item: unknown) => normalized(item) === normalized(name);
    return (
      whyListed('deniedMcpServers', isDeniedBy) ??
      whyListed('disabledMcpServers', (item) => item === name) ??
      whyListed('disabledMcpjsonServers', (item) => scope === 'project' && isNamed(item)) ??
      whyNotAllowed(isAllowedBy) ??
      (rule && `${rule.source} denies "${rule.text}"`) ??
      (winner === scope ? undefined : `a server of the same name in the ${winner} scope takes its place`)
    );
  }

  /** While no server is approved, the proxy's entry is not either, and the client asks before it starts them all. */
  function awaitsApproval(name: string): boolean {
    if (all.some(({ values }) => values.enableAllProjectMcpServers === true)) return false;
    const approved = all.flatMap(({ values }) => listOrEmpty(values.enabledMcpjsonServers).map(normalized));
    const isApproved = (server: string): boolean => approved.includes(normalized(server));
    return !isApproved(name) && [...serverNames.project, 'mantlet'].some(isApproved);
  }

  /** Finds a hook that runs before the server's calls, and so may deny them. */
  function findHook(name: string): MoveBlocker | undefined {
    // The name may also be one of several, as in `mcp__(mail|files)__.*`.
    const mention = new RegExp(`mcp__(?:\\((?:[^)]{0,500}[|:])?)?${normalized(name)}(?:__|(?![\\w-]))`);
    for (const { source, values } of all) {
      const { PreToolUse, PermissionRequest } = recordOrEmpty(values.hooks);
      const hooks = [PreToolUse, PermissionRequest].flatMap(listOrEmpty);
      const matcher = hooks
        .map((hook) => String(recordOrEmpty(hook).matcher))
        .find((text) => mention.test(text));
      if (matcher) return ruleToRewrite(matcher, source);
    }
  }

  function lostByMoving(name: string): MoveBlocker | undefined {
    const wider = scopesWith(name).find((other) => other !== scope);
    if (wider) {
      const problem = `it takes the place of a server of the same name in the ${wider} scope, which would then start`;
      return { problem, fix: 'Remove or rename one of the two, and install again.' };
    }
    if (scope === 'project' && awaitsApproval(name)) return NOT_APPROVED;
    // The proxy applies denials itself if its servers file's name gives the scope, but never those that have arguments.
    const proxyKnowsScope = scopeOfServersFile(serversFileOf(location)) !== undefined;
    const lostDenials = denials.filter(({ text }) => !proxyKnowsScope || text.includes('('));
    const rule = [...lostDenials, ...permissionRules('ask')].find(({ text }) => namesServer(text, name));
    return rule ? ruleToRewrite(rule.text, rule.source) : findHook(name);
  }

  function isToolDenied(server: string, tool: string): boolean {
    // A rule may also use the name that the proxy gives a tool while another server has one of the same name.
    const prefixed = `${toolPrefixOf(proxyEntryName('claude-code', scope))}__${normalized(server)}__`;
    const prefixIn = (rule: string) => (rule.startsWith(prefixed) ? prefixed : `${toolPrefixOf(server)}__`);
    return denials.some(({ text }) => matchesWildcard(text, prefixIn(text) + normalized(tool)));
  }

  return { whyDisabled, lostByMoving, isToolDenied };
}
