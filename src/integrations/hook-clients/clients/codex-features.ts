import { join } from 'node:path';
import { listFolder } from '../../../util/files/index.ts';
import { distinct, recordOrEmpty } from '../../../util/index.ts';
import { type ClientSettings, projectFolders } from '../../client-settings/index.ts';
import { type HookProblem, unguarded, warning } from '../client-setup.ts';
import { readCodexConfig, TERMINAL_FEATURE } from './codex-config.ts';

interface CodexConfigs {
  own: ClientSettings;
  /** In rising order of rank. */
  layers: ClientSettings[];
  /** Each applies only if Codex is started with it. */
  profiles: ClientSettings[];
  /** An administrator's requirements, which nothing overrides. */
  required: ClientSettings;
}

export async function readCodexConfigs({
  user,
  system,
}: {
  user: string;
  system: string;
}): Promise<CodexConfigs> {
  const readAll = (files: string[]) => Promise.all(distinct(files).map(readCodexConfig));
  const projects = projectFolders().map((folder) => join(folder, '.codex'));
  const files = [system, user, ...projects.reverse()].map((folder) => join(folder, 'config.toml'));
  const layers = await readAll([...files, join(system, 'managed_config.toml')]);
  // A profile is a file of its own, or in older versions a table.
  const profileNames = listFolder(user).filter((name) => name.endsWith('.config.toml'));
  const tables = layers.flatMap(({ source, values }) =>
    Object.entries(recordOrEmpty(values.profiles)).map(([name, profile]) => ({
      source: `the profile "${name}" of ${source}`,
      values: recordOrEmpty(profile),
    })),
  );
  return {
    own: await readCodexConfig(join(user, 'config.toml')),
    layers,
    profiles: [...(await readAll(profileNames.map((name) => join(user, name)))), ...tables],
    required: await readCodexConfig(join(system, 'requirements.toml')),
  };
}

/** The setting that decides a feature, and each profile's that would override it. */
function settingsOf(names: string[], { layers, profiles, required }: CodexConfigs) {
  const settingsIn = ({ source, values }: ClientSettings) =>
    names
      .map((name) => ({ source, name, value: recordOrEmpty(values.features)[name] }))
      .filter(({ value }) => value !== undefined);
  const isRequired = settingsIn(required).length > 0;
  return {
    highest: [...layers, required].flatMap(settingsIn).at(-1),
    inProfiles: isRequired ? [] : profiles.flatMap(settingsIn),
  };
}

export function* findFeatures(configs: CodexConfigs): Generator<HookProblem> {
  const hooks = settingsOf(['codex_hooks', 'hooks'], configs);
  const fix = `Remove it. No project can do this if ${configs.required.source} has hooks = true under [features].`;
  if (hooks.highest?.value === false)
    yield unguarded(`features.${hooks.highest.name} in ${hooks.highest.source} switches the hooks off.`, fix);
  for (const { name, source, value } of hooks.inProfiles)
    if (value === false) yield warning(`features.${name} in ${source} switches the hooks off.`, 'Remove it.');

  const { highest = { source: configs.own.source, value: true }, inProfiles } = settingsOf(
    [TERMINAL_FEATURE],
    configs,
  );
  for (const { source, value } of [highest, ...inProfiles])
    if (value !== false)
      yield unguarded(
        'The agent may start a command in a terminal, and no hook sees what it then types there.',
        `Set ${TERMINAL_FEATURE} = false under [features] in ${source}.`,
      );
}
