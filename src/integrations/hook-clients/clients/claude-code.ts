import { join, resolve } from 'node:path';
import { matchesWildcard } from '../../../guard/index.ts';
import { recordOrEmpty } from '../../../util/index.ts';
import {
  type ClientSettings,
  claudeCodeFolders,
  listOrEmpty,
  projectFolders,
  readAllSettings,
  readClaudeCodeLayers,
} from '../../client-settings/index.ts';
import {
  broken,
  type ClientSetup,
  eventEntries,
  type HookProblem,
  TIMEOUT_SECONDS as timeout,
  unguarded,
} from '../client-setup.ts';
import { isWindows } from '../hook-command.ts';
import { httpHookUrl } from '../hooks-file.ts';
import { findManagedOnly, findShellVariables, isSwitchedOn } from '../switches.ts';

const HTTP_EVENTS = ['PreToolUse', 'PostToolUse', 'PostToolUseFailure'];
const CALL_EVENTS = ['PreToolUse', 'PreSkillShellCommand'];
const EVENTS = ['SessionStart', 'UserPromptSubmit', ...HTTP_EVENTS, 'PreSkillShellCommand', 'Stop'];

/** `layers` are in rising order of rank. The highest that has the setting decides. */
function* findDisableAll(
  layers: ClientSettings[],
  fixFor: (source: string) => string,
): Generator<HookProblem> {
  const highest = layers.findLast(({ values }) => values.disableAllHooks !== undefined);
  if (highest?.values.disableAllHooks)
    yield unguarded(`"disableAllHooks" in ${highest.source} switches the hooks off.`, fixFor(highest.source));
}

function* findHttpSwitches(url: string, layers: ClientSettings[]): Generator<HookProblem> {
  const lists = layers.filter(({ values }) => values.allowedHttpHookUrls !== undefined);
  const patterns = lists.flatMap(({ values }) => listOrEmpty(values.allowedHttpHookUrls));
  if (lists[0] && !patterns.some((pattern) => matchesWildcard(String(pattern), url)))
    yield broken(
      `"allowedHttpHookUrls" in ${lists[0].source} does not have ${url}, so every call is stopped.`,
      'Add it there, or run: mantlet hook install claude-code --no-http',
    );
}

export const claudeCodeSetup: ClientSetup = {
  name: 'Claude Code',
  folder: (environment) => claudeCodeFolders(environment).user,
  files({ environment, project }) {
    const { user, system } = claudeCodeFolders(environment);
    return {
      user: join(user, 'settings.json'),
      // It reads this file only in the folder in which it starts.
      project: resolve('.claude', 'settings.json'),
      local: join(project, '.claude', 'settings.local.json'),
      managed: join(system, 'managed-settings.d', 'mantlet.json'),
    };
  },
  strictSyntax: 'json-with-bom',

  entries(command, token) {
    const port = command.flag('--port');
    function handlerFor(event: string): object {
      const failsClosed = CALL_EVENTS.includes(event);
      const limits = { timeout, ...(failsClosed && { onFailure: 'block' }) };
      if (port && HTTP_EVENTS.includes(event))
        return {
          type: 'http',
          url: httpHookUrl(port),
          headers: { Authorization: `Bearer ${token}` },
          ...limits,
        };
      const shell = isWindows() && { shell: 'powershell' };
      return { type: 'command', command: command.shellLine({ failsClosed }), ...shell, ...limits };
    }
    // Only a command can start the server again if it has ended. This one runs after each call, even a blocked one.
    const restart = { ...handlerFor('PostToolBatch'), async: true };
    return [
      ...eventEntries(EVENTS, (event) => ({ hooks: [handlerFor(event)] })),
      ...eventEntries(port ? ['PostToolBatch'] : [], () => ({ hooks: [restart] })),
    ];
  },

  async *findSwitches({ scope, hooks }, { environment }) {
    const layers = await readClaudeCodeLayers([], environment);
    const managed = layers.managed.toReversed().flat();
    const localFiles = projectFolders().map((folder) => join(folder, '.claude', 'settings.local.json'));
    const projectFiles = [resolve('.claude', 'settings.json'), ...localFiles];
    const projects = await readAllSettings(projectFiles.filter((file) => file !== layers.own[0]?.source));
    const all = [...layers.own, ...projects, ...managed];
    const fixFor = (source: string): string =>
      projects.some((settings) => settings.source === source)
        ? 'Remove it. No project can switch off hooks that are installed with --scope managed.'
        : 'Remove it.';
    yield* findDisableAll(scope === 'managed' ? managed : all, fixFor);
    for (const { source, values } of projects)
      yield* findShellVariables(source, Object.keys(recordOrEmpty(values.env)));
    if (scope === 'managed') return;

    yield* findManagedOnly(managed, 'claude-code');
    for (const name of ['CLAUDE_CODE_SIMPLE', 'CLAUDE_CODE_SAFE_MODE'])
      if (isSwitchedOn(environment[name])) yield unguarded(`${name} switches the hooks off.`, 'Unset it.');
    const url = hooks.find(({ fields }) => fields.type === 'http')?.fields.url;
    if (url) yield* findHttpSwitches(String(url), all);
  },

  idleEvent: { hook_event_name: 'Notification', session_id: 'doctor' },
  hasDialog: true,
  limits: [
    "a failed command's output is read, but cannot be filtered",
    'unless they were installed with --scope managed, a project can switch them off, as --bare and --safe-mode do',
  ],
};
