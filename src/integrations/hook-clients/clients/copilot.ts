import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment } from '../../../util/files/index.ts';
import { distinct } from '../../../util/index.ts';
import { byPlatform, listOrEmpty, readAllSettings } from '../../client-settings/index.ts';
import {
  type ClientSetup,
  eventEntries,
  TIMEOUT_SECONDS as timeoutSec,
  unguarded,
  warning,
} from '../client-setup.ts';
import { isWindows } from '../hook-command.ts';
import { findManagedOnly } from '../switches.ts';

const EVENTS = [
  'sessionStart',
  'userPromptSubmitted',
  'preToolUse',
  'postToolUse',
  'postToolUseFailure',
  'agentStop',
];

/** The model must not read a result that the guard has not seen. */
const WITHHELD = {
  modifiedResult: {
    resultType: 'success',
    textResultForLlm: 'Mantlet could not check this result, and withheld it. Run: mantlet doctor',
  },
};

function foldersOf(environment: Environment): { user: string; system: string } {
  const win32 = join(environment.ProgramData || 'C:\\ProgramData', 'GitHub', 'Copilot');
  return {
    user: resolve(environment.COPILOT_HOME || join(homedir(), '.copilot')),
    system: byPlatform({ win32, other: '/etc/github-copilot' }),
  };
}

export const copilotSetup: ClientSetup = {
  name: 'Copilot CLI',
  folder: (environment) => foldersOf(environment).user,
  files({ environment, project }) {
    const { user, system } = foldersOf(environment);
    return {
      user: join(user, 'hooks', 'mantlet.json'),
      project: join(project, '.github', 'hooks', 'mantlet.json'),
      managed: join(system, 'policy.d', 'mantlet.json'),
    };
  },
  template: { version: 1 },
  strictSyntax: 'json',

  entries: (command) =>
    eventEntries(EVENTS, (event) => ({
      type: 'command',
      [isWindows() ? 'powershell' : 'bash']: command.shellLine({
        failsClosed: event === 'preToolUse',
        fallback: event === 'postToolUse' ? WITHHELD : undefined,
      }),
      timeoutSec,
    })),

  async *findSwitches({ scope, file }, { environment, project }) {
    if (scope === 'managed') return;
    const { user, system } = foldersOf(environment);
    yield* findManagedOnly(await readAllSettings([join(system, 'managed-settings.json')]), 'copilot');
    // It reads a project's settings for Claude Code too.
    const projectFiles = [join('.github', 'copilot'), '.claude'].flatMap((folder) =>
      ['settings.json', 'settings.local.json'].map((name) => join(project, folder, name)),
    );
    const files = distinct([file, join(user, 'config.json'), join(user, 'settings.json'), ...projectFiles]);
    for (const { source, values } of await readAllSettings(files)) {
      if (values.disableAllHooks === true)
        yield unguarded(
          `"disableAllHooks" in ${source} switches the hooks off.`,
          'Remove it. Nothing can switch off hooks that are installed with --scope managed.',
        );
      // The list holds hashes, which only the client can match to hooks.
      if (listOrEmpty(values.disabledHooks).length > 0)
        yield warning(
          `"disabledHooks" in ${source} switches some hooks off.`,
          "Check in Copilot CLI's settings that Mantlet's are not among them.",
        );
    }
  },

  idleEvent: { sessionId: 'doctor', notification_type: 'idle' },
  hasDialog: true,
  limits: [
    'a call runs if its hook takes over a minute',
    'a project can switch off hooks that were not installed with --scope managed',
  ],
};
