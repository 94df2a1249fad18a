import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve, sep } from 'node:path';
import type { Environment } from '../../util/files/index.ts';
import { distinct, MantletError, sha256 } from '../../util/index.ts';
import { projectFolders, SIDECAR_SUFFIX } from '../client-settings/index.ts';

export const CLIENT_NAMES = {
  'claude-desktop': 'Claude Desktop',
  'claude-code': 'Claude Code',
  cursor: 'Cursor',
};
export type McpClient = keyof typeof CLIENT_NAMES;
export const MCP_CLIENTS = Object.keys(CLIENT_NAMES) as McpClient[];
export type ConfigScope = 'local' | 'project' | 'user';

/** One place where a client keeps its list of servers. */
export interface ConfigLocation {
  client: McpClient;
  scope: ConfigScope;
  file: string;
  /** For Claude Code's local scope, the key under `projects` whose object has the servers. */
  project?: string;
  /** Set if the user named the file with `--file`, and so must name it in later commands. */
  isCustomFile?: boolean;
}

export interface SetupOptions {
  scope?: ConfigScope;
  file?: string;
  dryRun?: boolean;
  environment: Environment;
}

/** Claude Code writes a Windows path with either kind of slash. */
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

/** Lists the configs that a client reads when it is started in the working folder, narrowest scope first. */
export function configLocations(client: McpClient, environment: Environment): ConfigLocation[] {
  if (client === 'claude-desktop') return [{ client, scope: 'user', file: claudeDesktopFile(environment) }];
  const isCursor = client === 'cursor';
  const fileName = isCursor ? join('.cursor', 'mcp.json') : '.mcp.json';
  const userFile = isCursor ? join(homedir(), fileName) : claudeCodeFile(environment);
  const projectFiles = projectFolders().map((folder) => join(folder, fileName));
  const inScope = (scope: ConfigScope, file: string): ConfigLocation => ({ client, scope, file });
  return [
    ...(isCursor ? [] : projectKeys()).map((project) => ({ ...inScope('local', userFile), project })),
    ...projectFiles.filter((file) => file !== userFile).map((file) => inScope('project', file)),
    inScope('user', userFile),
  ];
}

/** Narrows a client's locations by `--scope` and `--file`. */
export function chosenLocations(client: McpClient, options: SetupOptions): ConfigLocation[] {
  const { scope, file, environment } = options;
  const all = configLocations(client, environment);
  const inScope = all.filter((location) => !scope || location.scope === scope);
  const hint = 'Leave out --scope.';
  if (inScope.length === 0)
    throw new MantletError(`${CLIENT_NAMES[client]} has no ${scope} scope here.`, { hint });
  if (file === undefined) return inScope;
  const known = inScope.filter((location) => location.file === resolve(file));
  if (known.length > 0) return known;
  return inScope.map((location) => ({ ...location, file: resolve(file), isCustomFile: true }));
}

/** The local scopes of all projects share one config, so their servers files are named after the project too. */
export function serversFileOf({ file, project }: ConfigLocation): string {
  const stem = join(dirname(file), basename(file).replace(/\.jsonc?$/i, ''));
  if (project === undefined) return stem + SIDECAR_SUFFIX;
  const name = basename(project).replace(/[^\w-]/g, '_');
  return `${stem}.${name.slice(0, 40)}-${sha256(project).slice(0, 8)}${SIDECAR_SUFFIX}`;
}

/** Each scope's entry has its own name, because a narrower scope hides a wider one's entry of the same name. */
export function proxyEntryName(client: McpClient, scope: ConfigScope): string {
  return scope === 'project' || client === 'claude-desktop' ? 'mantlet' : `mantlet-${scope}`;
}

/** Returns the command that installs the proxy in this location, or uninstalls it. */
export function setupCommand(action: 'install' | 'uninstall', location: ConfigLocation): string {
  const scope = location.client === 'claude-desktop' ? '' : ` --scope ${location.scope}`;
  const file = location.isCustomFile ? ` --file "${location.file}"` : '';
  return `mantlet mcp ${action} ${location.client}${scope}${file}`;
}
