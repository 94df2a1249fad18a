import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { matchesWildcard } from '../../../guard/index.ts';
import type { Environment } from '../../../util/files/index.ts';
import { distinct } from '../../../util/index.ts';
import { type ClaudeCodeSettings, readClaudeCodeSettings } from './claude-code-settings.ts';
import { isRemote, type WrittenEntry } from '../server-entry.ts';
import { isAllowed, isDenied, type Launch } from './claude-code-server-lists.ts';
import { listOf, readSettings, recordOf, type Settings } from '../../client-settings/read-settings.ts';
import { claudeCodeFile, entryNameOf, projectFolders, projectKeys, type Scope } from '../locations.ts';
import { NOT_APPROVED, type Obstacle, ruleToRewrite, type Switches } from './client-rules.ts';
import { expand, UnsetVariableError } from '../variables.ts';

const NARROWEST_FIRST: Scope[] = ['local', 'project', 'user'];

/** A name as Claude Code spells it in those of tools. */
const inToolName = (name: string): string => name.replace(/[^\w-]/g, '_');

const prefixOf = (server: string): string => `mcp__${inToolName(server)}`;

/** A permission rule, such as `mcp__mail`, `mcp__mail__send` or `mcp__*__delete_*`. */
interface Rule {
  text: string;
  source: string;
}

/** Whether a rule would stop matching, if this server's tools came from another. */
function namesServer({ text }: Rule, name: string): boolean {
  const [, server = '*'] = text.split('__');
  return (
    `${text}__`.startsWith(`${prefixOf(name)}__`) ||
    (server !== '*' && matchesWildcard(server, inToolName(name)))
  );
}

interface Options {
  scope: Scope;
  /** The config, or the servers file beside it. */
  file: string;
  environment: Environment;
  /** The proxy is starting, in one project. Otherwise, the user's servers are those of every project. */
  isStarting?: boolean;
  /** The proxy will know whose servers these are, and so can keep back the tools that are denied. */
  canDenyTools?: boolean;
}

interface Sources extends ClaudeCodeSettings {
  /** Each project's part of `.claude.json`. */
  projects: Settings[];
  /** The names of the servers in each scope. */
  names: Record<Scope, string[]>;
}

export class ClaudeCodeSwitches implements Switches {
  private readonly all: Settings[];

  private constructor(
    private readonly sources: Sources,
    private readonly options: Options,
  ) {
    this.all = [...sources.managed.flat(), ...sources.own, ...sources.projects];
  }

  static async read(options: Options): Promise<ClaudeCodeSwitches> {
    const { scope, file, environment, isStarting } = options;
    const folders = distinct([...projectFolders(), ...(scope === 'project' ? [dirname(file)] : [])]);
    const { source, values } = await readSettings(claudeCodeFile(environment));
    const everyProject = Object.entries(recordOf(values.projects)).map(([key, project]) => ({
      isHere: [...projectKeys(), ...folders].includes(key),
      source: `${source} (for ${key})`,
      values: recordOf(project),
    }));
    const here = everyProject.filter(({ isHere }) => isHere);
    const shared = await Promise.all(folders.map((folder) => readSettings(join(folder, '.mcp.json'))));
    const namesIn = (configs: Settings[]): string[] =>
      configs.flatMap((config) => Object.keys(recordOf(config.values.mcpServers)));
    const sources = {
      ...(await readClaudeCodeSettings(folders, environment)),
      projects: [{ source, values }, ...(scope === 'user' && !isStarting ? everyProject : here)],
      names: { local: namesIn(here), project: namesIn(shared), user: namesIn([{ source, values }]) },
    };
    return new ClaudeCodeSwitches(sources, options);
  }

  whyOff(name: string, entry: WrittenEntry): string | undefined {
    const { scope } = this.options;
    const launch: Launch = isRemote(entry)
      ? { name, url: this.expand(entry.url ?? '') }
      : { name, command: [entry.command ?? '', ...(entry.args ?? [])].map(this.expand) };
    const listing = (key: string, matches: (item: unknown) => boolean): string | undefined => {
      const found = this.all.find(({ values }) => listOf(values[key]).some(matches));
      return found && `"${key}" in ${found.source} has it`;
    };
    const rule = this.rules('deny').find(({ text }) => text.replace(/__\*$/, '') === prefixOf(name));
    const narrower = NARROWEST_FIRST.find(
      (each) => each === scope || this.sources.names[each].includes(name),
    );
    return (
      listing('deniedMcpServers', (item) => isDenied(item, launch, this.expand)) ??
      listing('disabledMcpServers', (item) => item === name) ??
      listing(
        'disabledMcpjsonServers',
        (item) => scope === 'project' && inToolName(String(item)) === inToolName(name),
      ) ??
      this.whyNotAllowed(launch) ??
      (rule && `${rule.source} denies "${rule.text}"`) ??
      (narrower === scope ? undefined : `a server of the same name in the ${narrower} scope takes its place`)
    );
  }

  lostByMoving(name: string): Obstacle | undefined {
    const { scope, canDenyTools } = this.options;
    const wider = NARROWEST_FIRST.find((each) => each !== scope && this.sources.names[each].includes(name));
    if (wider) {
      return {
        problem: `it takes the place of a server of the same name in the ${wider} scope, which would then start`,
        fix: 'Remove or rename one of the two, and install again.',
      };
    }
    if (scope === 'project' && this.awaitsApproval(name)) return NOT_APPROVED;
    // The proxy cannot deny a tool by its arguments.
    const denials = this.rules('deny').filter(({ text }) => !canDenyTools || text.includes('('));
    const rule = [...denials, ...this.rules('ask')].find((each) => namesServer(each, name));
    return rule ? ruleToRewrite(rule.text, rule.source) : this.hookFor(name);
  }

  isToolDenied(name: string, tool: string): boolean {
    // A rule may also have the name that the proxy gives a tool only while another server has one like it.
    const entry = entryNameOf({ client: 'claude-code', scope: this.options.scope });
    const shared = `${prefixOf(entry)}__${inToolName(name)}__`;
    return this.rules('deny').some(({ text }) =>
      matchesWildcard(text, (text.startsWith(shared) ? shared : `${prefixOf(name)}__`) + inToolName(tool)),
    );
  }

  /** Claude Code leaves a variable that is not set as it is written. */
  private readonly expand = (text: string): string => {
    try {
      return expand(text, { ...this.options, place: '' });
    } catch (error) {
      if (error instanceof UnsetVariableError) return text;
      throw error;
    }
  };

  private whyNotAllowed(launch: Launch): string | undefined {
    const { managed, own, managedServers } = this.sources;
    if (existsSync(managedServers)) return `only the servers of ${managedServers} may start`;
    const lock = managed
      .flat()
      .find(
        ({ values: { strictPluginOnlyCustomization: locked } }) =>
          locked === true || listOf(locked).includes('mcp'),
      );
    if (lock) return `${lock.source} lets only plugins add servers`;

    const hasList = ({ values }: Settings): boolean => values.allowedMcpServers !== undefined;
    const isManagedOnly = managed.flat().some(({ values }) => values.allowManagedMcpServersOnly === true);
    const lists = [
      ...(managed.find((files) => files.some(hasList)) ?? []),
      ...(isManagedOnly ? [] : own),
    ].filter(hasList);
    const entries = lists.flatMap(({ values }) => listOf(values.allowedMcpServers));
    if (lists.length === 0 || isAllowed(entries, launch, this.expand)) return undefined;
    return `"allowedMcpServers" in ${lists[0]?.source} does not have it`;
  }

  /** While none is approved, neither is the proxy's entry, and the client asks before it starts them all. */
  private awaitsApproval(name: string): boolean {
    if (this.all.some(({ values }) => values.enableAllProjectMcpServers === true)) return false;
    const approved = this.all.flatMap(({ values }) =>
      listOf(values.enabledMcpjsonServers).map(String).map(inToolName),
    );
    const isApproved = (each: string): boolean => approved.includes(inToolName(each));
    return !isApproved(name) && [...this.sources.names.project, 'mantlet'].some(isApproved);
  }

  private rules(kind: 'deny' | 'ask'): Rule[] {
    return this.all.flatMap(({ source, values }) =>
      listOf(recordOf(values.permissions)[kind])
        .map((rule) => ({ text: String(rule).trim(), source }))
        .filter(({ text }) => text.startsWith('mcp__')),
    );
  }

  /** A hook that runs before a call can deny it. */
  private hookFor(name: string): Obstacle | undefined {
    // Also in a list, as in `mcp__(mail|files)__.*`.
    const naming = new RegExp(`mcp__(?:\\((?:[^)]{0,500}[|:])?)?${inToolName(name)}(?:__|(?![\\w-]))`);
    for (const { source, values } of this.all) {
      const { PreToolUse, PermissionRequest } = recordOf(values.hooks);
      const matchers = [PreToolUse, PermissionRequest]
        .flatMap(listOf)
        .map((hook) => String(recordOf(hook).matcher));
      const matcher = matchers.find((each) => naming.test(each));
      if (matcher) return ruleToRewrite(matcher, source);
    }
    return undefined;
  }
}
