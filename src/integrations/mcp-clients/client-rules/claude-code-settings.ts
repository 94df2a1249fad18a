import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Environment } from '../../../util/files/index.ts';
import { recordOrEmpty } from '../../../util/index.ts';
import { type ClientSettings, parseLeniently, readClientSettings } from '../../client-settings/index.ts';
import { claudeCodeFile, projectKeys } from '../locations.ts';

const MACOS_PROFILE = '/Library/Managed Preferences/com.anthropic.claudecode.plist';

function managedFolder(environment: Environment): string {
  if (environment.CLAUDE_CODE_MANAGED_SETTINGS_PATH) return environment.CLAUDE_CODE_MANAGED_SETTINGS_PATH;
  if (process.platform === 'darwin') return '/Library/Application Support/ClaudeCode';
  return process.platform === 'win32' ? 'C:\\Program Files\\ClaudeCode' : '/etc/claude-code';
}

/** Reads the JSON that a system program prints. The program fails if there is no such setting. */
async function settingsFromProgram(source: string, program: string, args: string[]): Promise<ClientSettings> {
  const result = await promisify(execFile)(program, args, { timeout: 5000 }).catch(() => undefined);
  const output = result?.stdout ?? '';
  return { source, values: recordOrEmpty(parseLeniently(output.slice(output.indexOf('{')))) };
}

/** Device management uses a profile on macOS, and the registry on Windows. */
async function deviceSettings(): Promise<ClientSettings[]> {
  const toJson = ['-convert', 'json', '-o', '-', MACOS_PROFILE];
  if (process.platform === 'darwin' && existsSync(MACOS_PROFILE))
    return [await settingsFromProgram(MACOS_PROFILE, 'plutil', toJson)];
  const hives = process.platform === 'win32' ? ['HKLM', 'HKCU'] : [];
  const keys = hives.map((hive) => `${hive}\\SOFTWARE\\Policies\\ClaudeCode`);
  return Promise.all(keys.map((key) => settingsFromProgram(key, 'reg', ['query', key, '/v', 'Settings'])));
}

const readAll = (files: string[]): Promise<ClientSettings[]> => Promise.all(files.map(readClientSettings));
const serverNamesIn = (configs: ClientSettings[]): string[] =>
  configs.flatMap(({ values }) => Object.keys(recordOrEmpty(values.mcpServers)));

/** Reads all that Claude Code reads when it starts in one of `folders`, and optionally the other projects' parts. */
export async function readClaudeCodeSettings(
  folders: string[],
  environment: Environment,
  allProjects: boolean,
) {
  const user = environment.CLAUDE_CONFIG_DIR || join(homedir(), '.claude');
  const system = managedFolder(environment);
  const dropIns = join(system, 'managed-settings.d');
  const dropInNames = (await readdir(dropIns).catch(() => [])).filter((name) => /^[^.].*\.json$/.test(name));
  // The organization's settings by source, highest rank first. The files of one source are merged.
  const managed = [
    await readAll([join(user, 'remote-settings.json')]),
    await deviceSettings(),
    await readAll([join(system, 'managed-settings.json'), ...dropInNames.map((name) => join(dropIns, name))]),
  ];
  const inProjects = (...names: string[]) =>
    folders.flatMap((folder) => names.map((name) => join(folder, name)));
  const projectFiles = inProjects('.claude/settings.json', '.claude/settings.local.json');
  const own = await readAll([join(user, 'settings.json'), ...projectFiles]);

  const config = await readClientSettings(claudeCodeFile(environment));
  const projects = Object.entries(recordOrEmpty(config.values.projects)).map(([key, project]) => ({
    key,
    source: `${config.source} (for ${key})`,
    values: recordOrEmpty(project),
  }));
  const current = projects.filter(({ key }) => [...projectKeys(), ...folders].includes(key));
  const serverNames = {
    local: serverNamesIn(current),
    project: serverNamesIn(await readAll(inProjects('.mcp.json'))),
    user: serverNamesIn([config]),
  };
  const all = [...managed.flat(), ...own, config, ...(allProjects ? projects : current)];
  // If this file exists, Claude Code reads no other servers.
  const managedServersFile = join(system, 'managed-mcp.json');
  return { managed, own, all, managedServersFile, serverNames };
}
