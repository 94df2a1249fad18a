import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve, sep } from 'node:path';
import type { Environment } from '../../util/files/index.ts';
import { distinct, MantletError, sha256 } from '../../util/index.ts';

export const CLIENTS = ['claude-desktop', 'claude-code', 'cursor'] as const;
export type Client = (typeof CLIENTS)[number];
export type Scope = 'local' | 'project' | 'user';

export const CLIENT_NAMES: Record<Client, string> = {
  'claude-desktop': 'Claude Desktop',
  'claude-code': 'Claude Code',
  cursor: 'Cursor',
};

/** One place where a client keeps servers. */
export interface Site {
  client: Client;
  scope: Scope;
  file: string;
  /** The keys that lead to the object that has `mcpServers`. */
  parent: string[];
  /** Set when the user named the file, and so must name it again. */
  isNamed?: boolean;
}

export const SERVERS_SUFFIX = '.mantlet.json';

/** The root of the git repository that a folder is in. */
export function repositoryOf(start: string): string | undefined {
  for (let folder = start; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return folder;
  }
  return undefined;
}

/** The working folder, then the root of its repository, under which Claude Code files a project. */
export function projectFolders(): string[] {
  const start = process.cwd();
  return distinct([start, repositoryOf(start) ?? start]);
}

/** Claude Code writes a Windows path with either slash. */
export function projectKeys(): string[] {
  return distinct(projectFolders().flatMap((folder) => [folder.replaceAll(sep, '/'), folder]));
}

export function claudeCodeFile(environment: Environment): string {
  return resolve(environment.CLAUDE_CONFIG_DIR || homedir(), '.claude.json');
}

/** Where desktop applications keep their settings. */
export function applicationFolder(environment: Environment): string {
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support');
  if (process.platform === 'win32') return environment.APPDATA || join(homedir(), 'AppData', 'Roaming');
  return environment.XDG_CONFIG_HOME || join(homedir(), '.config');
}

function claudeDesktopFile(environment: Environment): string {
  const inside = (...folder: string[]): string => resolve(...folder, 'Claude', 'claude_desktop_config.json');
  if (process.platform !== 'win32') return inside(applicationFolder(environment));
  // The packaged app reads a private copy of the roaming folder.
  const packages = join(environment.LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'Packages');
  const packaged = (existsSync(packages) ? readdirSync(packages) : [])
    .filter((name) => name.startsWith('Claude_'))
    .map((name) => inside(packages, name, 'LocalCache', 'Roaming'))
    .find((file) => existsSync(file));
  return packaged ?? inside(applicationFolder(environment));
}

/** Every place that a client reads when it is started in the working folder, narrowest first. */
export function sitesOf(client: Client, environment: Environment): Site[] {
  const site = (scope: Scope, file: string, parent: string[] = []): Site => ({ client, scope, file, parent });
  if (client === 'claude-desktop') return [site('user', claudeDesktopFile(environment))];
  const isCursor = client === 'cursor';
  const userFile = isCursor ? join(homedir(), '.cursor', 'mcp.json') : claudeCodeFile(environment);
  return [
    ...(isCursor ? [] : projectKeys().map((key) => site('local', userFile, ['projects', key]))),
    ...projectFolders()
      .map((folder) =>
        site('project', isCursor ? join(folder, '.cursor', 'mcp.json') : join(folder, '.mcp.json')),
      )
      .filter(({ file }) => file !== userFile),
    site('user', userFile),
  ];
}

export interface SiteChoice {
  scope?: Scope;
  file?: string;
}

/** The sites that `--scope` and `--file` leave to choose from. */
export function chosenSites(client: Client, { scope, file }: SiteChoice, environment: Environment): Site[] {
  const inScope = sitesOf(client, environment).filter((site) => scope === undefined || site.scope === scope);
  if (inScope.length === 0) {
    throw new MantletError(`${CLIENT_NAMES[client]} has no ${scope} scope here.`, {
      hint: 'Leave out --scope.',
    });
  }
  if (file === undefined) return inScope;
  const path = resolve(file);
  const known = inScope.filter((site) => site.file === path);
  if (known.length > 0) return known;
  return inScope.map((site) => ({ ...site, file: path, isNamed: true }));
}

/** Each project has its own, since all local scopes share one config. */
export function serversFileOf({ file, parent: [, project] }: Site): string {
  const stem = join(dirname(file), basename(file).replace(/\.jsonc?$/i, ''));
  if (project === undefined) return stem + SERVERS_SUFFIX;
  const digest = sha256(project).slice(0, 8);
  return `${stem}.${basename(project)
    .replace(/[^\w-]/g, '_')
    .slice(0, 40)}-${digest}${SERVERS_SUFFIX}`;
}

/** A narrower scope hides a wider one's entry of the same name, and would hide its servers with it. */
export function entryNameOf({ client, scope }: Pick<Site, 'client' | 'scope'>): string {
  return scope === 'project' || client === 'claude-desktop' ? 'mantlet' : `mantlet-${scope}`;
}

/** The words after `mantlet mcp install` that choose this site. */
export function wordsFor({ client, scope, file, isNamed }: Site): string {
  const scoped = client === 'claude-desktop' ? client : `${client} --scope ${scope}`;
  return isNamed ? `${scoped} --file "${file}"` : scoped;
}
