import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { getNodePath } from 'jsonc-parser';
import type { Environment } from '../../../util/files/index.ts';
import { hashJson, recordOrEmpty } from '../../../util/index.ts';
import { byPlatform, type ClientSettings } from '../../client-settings/index.ts';
import {
  type ClientSetup,
  eventEntries,
  type HookProblem,
  type InstalledHooks,
  TIMEOUT_SECONDS as timeout,
  unguarded,
} from '../client-setup.ts';
import type { InstalledHook } from '../hooks-file.ts';
import { editTerminalSetting } from './codex-config.ts';
import { findFeatures, readCodexConfigs } from './codex-features.ts';

const EVENTS = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Stop'];

function foldersOf(environment: Environment): { user: string; system: string } {
  const win32 = join(environment.ProgramData || 'C:\\ProgramData', 'OpenAI', 'Codex');
  return {
    user: resolve(environment.CODEX_HOME || join(homedir(), '.codex')),
    system: byPlatform({ win32, other: '/etc/codex' }),
  };
}

/** Codex keeps a hook's trust under its position, as a hash of its settings with their defaults filled in. */
function isTrusted(
  { path, handler, fields }: InstalledHook,
  file: string,
  states: Record<string, unknown>,
): boolean {
  const event = String(path[1])
    .replace(/\B[A-Z]/g, '_$&')
    .toLowerCase();
  const [, , group, , index] = getNodePath(handler);
  const { matcher, ...settings } = fields;
  const hash = hashJson({ event_name: event, matcher, hooks: [{ async: false, timeout: 600, ...settings }] });
  return [file, join(realpathSync(dirname(file)), basename(file))].some((source) => {
    const state = recordOrEmpty(states[`${source}:${event}:${group}:${index}`]);
    return state.trusted_hash === hash && state.enabled !== false;
  });
}

function* findUntrusted({ file, hooks }: InstalledHooks, user: ClientSettings): Generator<HookProblem> {
  const states = recordOrEmpty(recordOrEmpty(user.values.hooks).state);
  const events = hooks.filter((hook) => !isTrusted(hook, file, states)).map(({ path }) => path[1]);
  if (events.length > 0)
    yield unguarded(
      `These hooks do not run, because they are not trusted as they are now: ${events.join(', ')}.`,
      "Start Codex, type /hooks, and trust and enable each of Mantlet's hooks.",
    );
}

export const codexSetup: ClientSetup = {
  name: 'Codex',
  folder: (environment) => foldersOf(environment).user,
  files({ environment, project }) {
    const { user, system } = foldersOf(environment);
    return {
      user: join(user, 'hooks.json'),
      project: join(project, '.codex', 'hooks.json'),
      managed: join(system, 'hooks.json'),
    };
  },
  strictSyntax: 'json',

  entries: (command) =>
    eventEntries(EVENTS, (event) => {
      const failsClosed = event === 'PreToolUse';
      const handler = { type: 'command', command: command.shellLine({ failsClosed }), timeout };
      return { hooks: [{ ...handler, ...(failsClosed && { onFailure: 'block' }) }] };
    }),

  async editOtherFile(action, file, dryRun) {
    // Beside a file of any other name, config.toml is not Codex's.
    if (basename(file) !== 'hooks.json') return undefined;
    return editTerminalSetting(action, join(dirname(file), 'config.toml'), dryRun);
  },

  async *findSwitches(installed, { environment }) {
    const configs = await readCodexConfigs(foldersOf(environment));
    const { required, own } = configs;
    yield* findFeatures(configs);
    if (installed.scope === 'managed') return;
    if (required.values.allow_managed_hooks_only === true)
      yield unguarded(
        `allow_managed_hooks_only in ${required.source} switches the hooks off.`,
        'Have an administrator run: mantlet hook install codex --scope managed',
      );
    yield* findUntrusted(installed, own);
  },

  idleEvent: { hook_event_name: 'Interrupt', session_id: 'doctor' },
  hasDialog: false,
  limits: [
    "the provider's own web search passes no hook",
    'the output of a command that is still running cannot be filtered',
    'a project that you trust in Codex can switch hooks off',
  ],
};
