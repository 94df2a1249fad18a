import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findConfig, loadConfig } from '../../config/index.ts';
import { MODES } from '../../guard/index.ts';
import { secretFile } from '../../store/index.ts';
import { type Environment, makeFolder } from '../../util/files/index.ts';
import { MantletError, resolveName } from '../../util/index.ts';
import { buildCommand, type CommandOptions } from './build-command.ts';
import { editHooks, type HookChange } from './change.ts';
import { type HookProblem, warning } from './client-setup.ts';
import { CLIENT_SETUPS, type SetupClient } from './clients/all-clients.ts';
import type { HookCommand } from './hook-command.ts';
import { installedHooks, parseSettings, readSettingsFile, withHooks } from './hooks-file.ts';
import { findHookProblems, otherInstallations, readInstallation } from './installation.ts';
import {
  chosenLocation,
  type HookLocation,
  type HookSetupOptions,
  hookSetupCommand,
  isInProject,
} from './locations.ts';

export type HookInstallOptions = HookSetupOptions & CommandOptions;

/** With a policy that cannot be loaded, the hooks would hold every crossing call. */
async function loadPolicyOf(command: HookCommand): Promise<{ policy?: string; mode: string }> {
  // Without a state folder, each user has their own policy, and root's says nothing about those.
  const home = command.flag('--home');
  const policy = command.flag('--config') ?? (home && findConfig(home));
  if (policy && !existsSync(policy))
    throw new MantletError(`${policy}: the policy does not exist.`, {
      hint: 'Name the right one with --config.',
    });
  const ownMode = policy ? (await loadConfig(policy)).guard.mode : 'balanced';
  return { policy, mode: resolveName('mode', command.flag('--mode') ?? ownMode, MODES) };
}

async function findProblems(location: HookLocation, environment: Environment): Promise<HookProblem[]> {
  const installation = await readInstallation(location);
  const twice = (await otherInstallations(location, environment)).map((other) =>
    warning(
      `${other.file} has the hooks too, and one set is enough.`,
      `Run: ${hookSetupCommand('uninstall', other)}`,
    ),
  );
  return [...(installation ? await findHookProblems(installation, environment) : []), ...twice];
}

export async function installHooks(client: SetupClient, options: HookInstallOptions): Promise<HookChange> {
  const { dryRun = false, environment } = options;
  const setup = CLIENT_SETUPS[client];
  const location = await chosenLocation(client, options);
  const settings = await readSettingsFile(location.file);
  const document = parseSettings(settings, setup.template);
  const installed = installedHooks(document, client);
  const earlier = installed.find((hook) => hook.command)?.command;
  const { command, notes } = await buildCommand(location, earlier, options);
  const policy = await loadPolicyOf(command);

  const { home } = command;
  // Under sudo, the folder would become root's.
  if (!dryRun && location.scope !== 'managed')
    makeFolder(home, { hint: 'Choose another with --home.', mode: 0o700 });
  const isHttp = command.flag('--port') !== undefined;
  const hasToken = isHttp && (!dryRun || existsSync(join(home, 'hook.token')));
  const entries = setup.entries(command, hasToken ? secretFile(home, 'hook.token') : undefined);
  const { text } = withHooks(document, client, entries);
  const change = await editHooks('install', location, settings, [...installed, ...entries], {
    text,
    dryRun,
    isPrivate: isHttp,
  });

  if (isInProject(location)) notes.push("The hooks hold this machine's paths, so do not commit them.");
  if (location.scope === 'managed')
    notes.push(
      `The hooks run for every user, so each must be able to read ${command.launcher.join(' and ')}.`,
    );
  return {
    ...change,
    command: command.words,
    earlierCommand: earlier?.words,
    home: command.flag('--home'),
    ...policy,
    events: entries.map(({ path }) => path.at(-1) ?? ''),
    problems: dryRun ? [] : await findProblems(location, environment),
    notes: [...change.notes, ...notes],
  };
}
