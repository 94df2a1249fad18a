import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Environment } from '../../../util/files/index.ts';
import { parseLeniently, readSettings, recordOf, type Settings } from '../../client-settings/read-settings.ts';

const PROFILE = '/Library/Managed Preferences/com.anthropic.claudecode.plist';

function managedFolder(environment: Environment): string {
  if (environment.CLAUDE_CODE_MANAGED_SETTINGS_PATH) return environment.CLAUDE_CODE_MANAGED_SETTINGS_PATH;
  if (process.platform === 'darwin') return '/Library/Application Support/ClaudeCode';
  return process.platform === 'win32' ? 'C:\\Program Files\\ClaudeCode' : '/etc/claude-code';
}

/** The JSON that a program of the system prints. It fails where there is no such setting. */
async function printedBy(source: string, program: string, args: string[]): Promise<Settings> {
  const { stdout } = await promisify(execFile)(program, args, { timeout: 5000 }).catch(() => ({
    stdout: '',
  }));
  return { source, values: recordOf(parseLeniently(stdout.slice(stdout.indexOf('{')))) };
}

/** What device management sets: a profile on macOS, and a value in the registry on Windows. */
async function deviceSettings(): Promise<Settings[]> {
  if (process.platform === 'darwin' && existsSync(PROFILE))
    return [await printedBy(PROFILE, 'plutil', ['-convert', 'json', '-o', '-', PROFILE])];
  const hives = process.platform === 'win32' ? ['HKLM', 'HKCU'] : [];
  const keys = hives.map((hive) => `${hive}\\SOFTWARE\\Policies\\ClaudeCode`);
  return Promise.all(keys.map((key) => printedBy(key, 'reg', ['query', key, '/v', 'Settings'])));
}

export interface ClaudeCodeSettings {
  /** The organization's, by source, highest rank first. The files of one source are merged. */
  managed: Settings[][];
  /** The user's and the project's. */
  own: Settings[];
  /** The file of servers that, if it exists, is the only one that Claude Code reads. */
  managedServers: string;
}

/** Every file of settings that Claude Code reads when it is started in one of these folders. */
export async function readClaudeCodeSettings(
  folders: string[],
  environment: Environment,
): Promise<ClaudeCodeSettings> {
  const readAll = (files: string[]): Promise<Settings[]> => Promise.all(files.map(readSettings));
  const user = environment.CLAUDE_CONFIG_DIR || join(homedir(), '.claude');
  const system = managedFolder(environment);
  const parts = join(system, 'managed-settings.d');
  const partNames = (await readdir(parts).catch(() => [])).filter((name) => /^[^.].*\.json$/.test(name));
  return {
    managed: [
      await readAll([join(user, 'remote-settings.json')]),
      await deviceSettings(),
      await readAll([join(system, 'managed-settings.json'), ...partNames.map((name) => join(parts, name))]),
    ],
    own: await readAll([
      join(user, 'settings.json'),
      ...folders.flatMap((folder) =>
        ['settings.json', 'settings.local.json'].map((name) => join(folder, '.claude', name)),
      ),
    ]),
    managedServers: join(system, 'managed-mcp.json'),
  };
}
