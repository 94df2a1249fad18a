import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Environment } from '../../util/files/index.ts';
import { recordOrEmpty } from '../../util/index.ts';
import { byPlatform } from './platform.ts';
import { type ClientSettings, parseLeniently, readAllSettings } from './read-settings.ts';

const MACOS_PROFILE = '/Library/Managed Preferences/com.anthropic.claudecode.plist';

/** The folders of the user's settings, and of an administrator's. */
export function claudeCodeFolders(environment: Environment): { user: string; system: string } {
  const user = resolve(environment.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'));
  const system = byPlatform({
    darwin: '/Library/Application Support/ClaudeCode',
    win32: 'C:\\Program Files\\ClaudeCode',
    other: '/etc/claude-code',
  });
  return { user, system: environment.CLAUDE_CODE_MANAGED_SETTINGS_PATH || system };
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

/** Reads the settings that apply when Claude Code starts in one of `folders`. */
export async function readClaudeCodeLayers(folders: string[], environment: Environment) {
  const { user, system } = claudeCodeFolders(environment);
  const dropIns = join(system, 'managed-settings.d');
  const dropInNames = (await readdir(dropIns).catch(() => [])).filter((name) => /^[^.].*\.json$/.test(name));
  const projectFiles = folders.flatMap((folder) =>
    ['settings.json', 'settings.local.json'].map((name) => join(folder, '.claude', name)),
  );
  return {
    /** The organization's settings by source, highest rank first. The files of one source are merged. */
    managed: [
      await readAllSettings([join(user, 'remote-settings.json')]),
      await deviceSettings(),
      await readAllSettings([
        join(system, 'managed-settings.json'),
        ...dropInNames.map((name) => join(dropIns, name)),
      ]),
    ],
    /** The user's and the project's. A later one overrides an earlier. */
    own: await readAllSettings([join(user, 'settings.json'), ...projectFiles]),
  };
}
