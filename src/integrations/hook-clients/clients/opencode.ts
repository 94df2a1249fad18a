import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Environment } from '../../../util/files/index.ts';
import { MantletError } from '../../../util/index.ts';
import {
  byPlatform,
  type ClientSettings,
  projectFolders,
  readAllSettings,
} from '../../client-settings/index.ts';
import { broken, type ClientSetup, unguarded } from '../client-setup.ts';
import { PLUGIN_FILE } from '../hooks-file.ts';
import { isSwitchedOn } from '../switches.ts';

function userFolder({ OPENCODE_CONFIG_DIR, XDG_CONFIG_HOME }: Environment): string {
  return resolve(OPENCODE_CONFIG_DIR || join(XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode'));
}

/** The configs in a folder that list plugins. Among the user's, a later one's list replaces an earlier one's. */
async function pluginLists(folder: string) {
  const configs = await readAllSettings(
    ['opencode.json', 'opencode.jsonc'].map((name) => join(folder, name)),
  );
  return configs.filter(({ values }) => values.plugin !== undefined);
}

const hasOwnPlugin = ({ values }: ClientSettings): boolean =>
  JSON.stringify(values.plugin).includes(PLUGIN_FILE);

/** The config that has Mantlet's plugin, or else the one in which it would hide none of the user's. */
async function configIn(folder: string): Promise<string> {
  const lists = await pluginLists(folder);
  const chosen = lists.findLast(hasOwnPlugin) ?? lists.at(-1);
  const withComments = join(folder, 'opencode.jsonc');
  return chosen?.source ?? (existsSync(withComments) ? withComments : join(folder, 'opencode.json'));
}

export const openCodeSetup: ClientSetup = {
  name: 'OpenCode',
  folder: userFolder,
  async files({ environment, project }) {
    const win32 = join(environment.ProgramData || 'C:\\ProgramData', 'opencode');
    const system = byPlatform({
      darwin: '/Library/Application Support/opencode',
      win32,
      other: '/etc/opencode',
    });
    return {
      user: await configIn(userFolder(environment)),
      project: await configIn(project),
      managed: await configIn(system),
    };
  },
  // OpenCode adds this key to a config that lacks it.
  template: { $schema: 'https://opencode.ai/config.json' },

  entries({ words, launcher }) {
    const replaced = words.find((word) => /\{(?:env|file):/.test(word));
    if (replaced)
      throw new MantletError(`OpenCode would take a part of ${replaced} for a variable.`, {
        hint: 'Use another path.',
      });
    const plugin = pathToFileURL(join(dirname(launcher.at(-1) ?? ''), PLUGIN_FILE));
    return [{ path: ['plugin'], value: [plugin.href, { command: words }] }];
  },

  async *findSwitches({ scope, file, hooks }, { environment }) {
    if (isSwitchedOn(environment.OPENCODE_PURE))
      yield unguarded('OPENCODE_PURE switches plugins off.', 'Unset it.');
    if (scope === 'project' && isSwitchedOn(environment.OPENCODE_DISABLE_PROJECT_CONFIG))
      yield unguarded(`OPENCODE_DISABLE_PROJECT_CONFIG makes OpenCode skip ${file}.`, 'Unset it.');
    const plugin = String(hooks[0]?.fields.plugin);
    if (plugin.startsWith('file:') && URL.canParse(plugin) && !existsSync(new URL(plugin)))
      yield broken(`${plugin} no longer exists, so every call runs unchecked.`, 'Install the hooks again.');
    if (scope !== 'user') return;

    const last = (await pluginLists(dirname(file))).at(-1);
    if (last && last.source !== file)
      yield unguarded(
        `"plugin" in ${last.source} replaces the list in ${file}.`,
        'Keep one list, with the plugins of both.',
      );
    // Of two entries for one plugin, OpenCode keeps the project's.
    for (const folder of projectFolders().flatMap((project) => [project, join(project, '.opencode')]))
      for (const { source } of (await pluginLists(folder)).filter(hasOwnPlugin))
        if (source !== file)
          yield unguarded(
            `${source} lists Mantlet's plugin too, and its command replaces yours.`,
            'Take it out of that list.',
          );
  },

  idleEvent: { event: 'idle' },
  hasDialog: false,
  limits: [
    'no plugin runs in a session that is started with --pure',
    "every call runs if the plugin's file has been moved",
  ],
};
