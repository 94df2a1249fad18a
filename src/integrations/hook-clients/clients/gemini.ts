import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Environment } from '../../../util/files/index.ts';
import { distinct, recordOrEmpty } from '../../../util/index.ts';
import {
  byPlatform,
  isFile,
  listOrEmpty,
  projectFolders,
  readAllSettings,
  readSettingsText,
} from '../../client-settings/index.ts';
import { type ClientSetup, eventEntries, TIMEOUT_SECONDS, unguarded } from '../client-setup.ts';
import { findShellVariables } from '../switches.ts';

const EVENTS = ['SessionStart', 'BeforeAgent', 'BeforeTool', 'AfterTool', 'AfterAgent'];

/** It reads this file only in the folder in which it starts. */
const projectFile = (): string => resolve('.gemini', 'settings.json');

function settingsFiles(environment: Environment): { defaults: string; user: string; system: string } {
  const folder = byPlatform({
    darwin: '/Library/Application Support/GeminiCli',
    win32: 'C:\\ProgramData\\gemini-cli',
    other: '/etc/gemini-cli',
  });
  const system = resolve(environment.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(folder, 'settings.json'));
  return {
    defaults: environment.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), 'system-defaults.json'),
    user: resolve(environment.GEMINI_CLI_HOME || homedir(), '.gemini', 'settings.json'),
    system,
  };
}

async function variablesIn(envFile: string): Promise<string[]> {
  const text = isFile(envFile) ? await readSettingsText(envFile).catch(() => '') : '';
  return text.match(/(?<=^[ \t]*(?:export[ \t]+)?)[\w.-]+(?=[ \t]*[=:])/gm) ?? [];
}

export const geminiSetup: ClientSetup = {
  name: 'Gemini CLI',
  folder: (environment) => dirname(settingsFiles(environment).user),
  files({ environment }) {
    const { user, system } = settingsFiles(environment);
    return { user, project: projectFile(), managed: system };
  },

  // After a tool, exit code 2 withholds its result. After the agent's answer, it would make the model try again.
  entries: (command) =>
    eventEntries(EVENTS, (event) => {
      const line = command.shellLine({ failsClosed: event === 'BeforeTool' || event === 'AfterTool' });
      return {
        hooks: [{ type: 'command', name: 'mantlet', command: line, timeout: TIMEOUT_SECONDS * 1000 }],
      };
    }),

  async *findSwitches({ hooks }, { environment }) {
    const { defaults, user, system } = settingsFiles(environment);

    const files = distinct([defaults, user, projectFile(), system]);
    const layers = (await readAllSettings(files)).map(({ source, values }) => ({
      source,
      config: recordOrEmpty(values.hooksConfig),
    }));

    const highest = layers.findLast(({ config }) => config.enabled !== undefined);
    if (highest && !highest.config.enabled)
      yield unguarded(
        `"hooksConfig.enabled" in ${highest.source} switches the hooks off.`,
        `Remove it. No project can do this if it is true in ${system}.`,
      );
    const names = hooks.map(({ fields }) => fields.name || fields.command);
    for (const { source, config } of layers)
      if (listOrEmpty(config.disabled).some((name) => names.includes(name)))
        yield unguarded(
          `"hooksConfig.disabled" in ${source} switches the hooks off.`,
          'Take Mantlet out of that list.',
        );
    for (const file of projectFolders().flatMap((folder) => [
      join(folder, '.gemini', '.env'),
      join(folder, '.env'),
    ]))
      yield* findShellVariables(file, await variablesIn(file));
  },

  idleEvent: { hook_event_name: 'Notification', session_id: 'doctor' },
  hasDialog: false,
  limits: [
    'no hook runs in a folder that you have not trusted, and one that you trust can switch hooks off',
    'a call runs if its hook takes over a minute',
  ],
};
