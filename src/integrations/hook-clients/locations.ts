import { resolve } from 'node:path';
import type { Environment } from '../../util/files/index.ts';
import { MantletError, quoteForShell } from '../../util/index.ts';
import { repositoryRootOf } from '../client-settings/index.ts';
import { HOOK_SCOPES, type HookScope, type SetupContext } from './client-setup.ts';
import { CLIENT_SETUPS, type SetupClient } from './clients/all-clients.ts';

/** One file in which a client looks for hooks. */
export interface HookLocation {
  client: SetupClient;
  scope: HookScope;
  file: string;
  /** Set if the user named the file with `--file`, and so must name it in later commands. */
  isCustomFile?: boolean;
}

export interface HookSetupOptions {
  scope?: HookScope;
  file?: string;
  dryRun?: boolean;
  environment: Environment;
}

/** Whether the file may have come with a repository. */
export const isInProject = ({ scope }: HookLocation): boolean => scope === 'project' || scope === 'local';

export function setupContext(environment: Environment): SetupContext {
  return { environment, project: repositoryRootOf(process.cwd()) ?? process.cwd() };
}

/** The user's file comes first. In the home folder, it is not listed again as the project's. */
export async function hookLocations(client: SetupClient, environment: Environment): Promise<HookLocation[]> {
  const files = await CLIENT_SETUPS[client].files(setupContext(environment));
  return HOOK_SCOPES.flatMap((scope) => {
    const file = files[scope];
    return file && (scope === 'user' || file !== files.user) ? { client, scope, file } : [];
  });
}

export async function chosenLocation(
  client: SetupClient,
  { scope, file, environment }: HookSetupOptions,
): Promise<HookLocation> {
  const all = await hookLocations(client, environment);
  const location = all.find((known) => known.scope === (scope ?? 'user'));
  if (!location)
    throw new MantletError(`${CLIENT_SETUPS[client].name} has no ${scope} scope here.`, {
      hint: `Its scopes are: ${all.map((known) => known.scope).join(', ')}.`,
    });
  if (file === undefined) return location;
  return (
    all.find((known) => known.file === resolve(file)) ?? {
      ...location,
      file: resolve(file),
      isCustomFile: true,
    }
  );
}

/** Returns the command that installs the hooks in this location, or uninstalls them. */
export function hookSetupCommand(action: 'install' | 'uninstall', location: HookLocation): string {
  const { client, scope, file, isCustomFile } = location;
  const flags =
    (scope === 'user' ? '' : ` --scope ${scope}`) + (isCustomFile ? ` --file ${quoteForShell(file)}` : '');
  return `mantlet hook ${action} ${client}${flags}`;
}
