import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { getNodePath } from 'jsonc-parser';
import type { Environment } from '../../../util/files/index.ts';
import { distinct, hashJson, recordOrEmpty } from '../../../util/index.ts';
import { byPlatform, type ClientSettings, projectFolders } from '../../client-settings/index.ts';
import {
  type ClientSetup,
  eventEntries,
  type HookProblem,
  type InstalledHooks,
  TIMEOUT_SECONDS as timeout,
  unguarded,
  warning,
} from '../client-setup.ts';
import type { InstalledHook } from '../hooks-file.ts';
import { editTerminalSetting, readCodexConfig, TERMINAL_FEATURE } from './codex-config.ts';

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

/** The highest of `layers` that sets a feature, and each profile that would override it. */
function settingsOfFeature(names: string[], layers: ClientSettings[], required: ClientSettings) {
  const valueIn = ({ source, values }: ClientSettings) =>
    names
      .map((name) => ({ source, name, value: recordOrEmpty(values.features)[name] }))
      .find(({ value }) => value !== undefined) ?? [];
  const profiles = layers.flatMap(({ source, values }) =>
    Object.entries(recordOrEmpty(values.profiles)).map(([name, profile]) => ({
      source: `the profile "${name}" of ${source}`,
      values: recordOrEmpty(profile),
    })),
  );
  const isRequired = [required].flatMap(valueIn).length > 0;
  return {
    highest: [...layers, required].flatMap(valueIn).at(-1),
    inProfiles: isRequired ? [] : profiles.flatMap(valueIn),
  };
}

function* findFeatures(
  layers: ClientSettings[],
  required: ClientSettings,
  userFile: string,
): Generator<HookProblem> {
  const hooks = settingsOfFeature(['hooks', 'codex_hooks'], layers, required);
  const fix = `Remove it. No project can do this if ${required.source} has hooks = true under [features].`;
  if (hooks.highest?.value === false)
    yield unguarded(`features.${hooks.highest.name} in ${hooks.highest.source} switches the hooks off.`, fix);
  for (const { name, source, value } of hooks.inProfiles)
    if (value === false) yield warning(`features.${name} in ${source} switches the hooks off.`, 'Remove it.');

  const { highest, inProfiles } = settingsOfFeature([TERMINAL_FEATURE], layers, required);
  const open = [highest ?? { source: userFile, value: true }, ...inProfiles].filter(
    ({ value }) => value !== false,
  );
  for (const source of distinct(open.map((setting) => setting.source)))
    yield unguarded(
      'The agent may start a command in a terminal, and no hook sees what it then types there.',
      `Set ${TERMINAL_FEATURE} = false under [features] in ${source}.`,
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
    const { user, system } = foldersOf(environment);
    const required = await readCodexConfig(join(system, 'requirements.toml'));
    const own = await readCodexConfig(join(user, 'config.toml'));
    const folders = [
      system,
      user,
      ...projectFolders()
        .reverse()
        .map((folder) => join(folder, '.codex')),
    ];
    const files = distinct([
      ...folders.map((folder) => join(folder, 'config.toml')),
      join(system, 'managed_config.toml'),
    ]);
    yield* findFeatures(await Promise.all(files.map(readCodexConfig)), required, own.source);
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
