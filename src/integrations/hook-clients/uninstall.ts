import { lstatSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { MantletError } from '../../util/index.ts';
import { backupsOf, type SettingsFile } from '../client-settings/index.ts';
import { editHooks, type HookChange } from './change.ts';
import { CLIENT_SETUPS, type SetupClient } from './clients/all-clients.ts';
import { type HookEntry, installedHooks, parseSettings, readSettingsFile, withHooks } from './hooks-file.ts';
import { otherInstallations } from './installation.ts';
import { chosenLocation, type HookLocation, type HookSetupOptions, hookSetupCommand } from './locations.ts';

type Original = { text: string | undefined; backup?: string };

/**
 * Finds the file as it was before `install`, if nothing else has changed since: its backup, or no file at all.
 * Taking the hooks out cannot tell whether an empty list, or the file itself, was there before.
 */
async function findOriginal(
  { client, file }: HookLocation,
  entries: HookEntry[],
  withoutHooks: string,
): Promise<Original | undefined> {
  function isOriginal(candidate: SettingsFile): boolean {
    const document = parseSettings(candidate, CLIENT_SETUPS[client].template);
    if (installedHooks(document, client).length > 0) return false;
    return withHooks(withHooks(document, client, entries), client, []).text === withoutHooks;
  }
  for (const backup of backupsOf(file)) {
    try {
      const candidate = await readSettingsFile(backup);
      if (isOriginal(candidate)) return { text: candidate.text, backup };
    } catch (error) {
      if (!(error instanceof MantletError)) throw error;
    }
  }
  const wasCreated = !lstatSync(file).isSymbolicLink() && isOriginal({ file, text: undefined });
  return wasCreated ? { text: undefined } : undefined;
}

export async function uninstallHooks(client: SetupClient, options: HookSetupOptions): Promise<HookChange> {
  const { dryRun = false, environment } = options;
  const location = await chosenLocation(client, options);
  const settings = await readSettingsFile(location.file);
  const document = parseSettings(settings);
  const installed = installedHooks(document, client);
  const { text: rest } = withHooks(document, client, []);
  const original: Original | undefined =
    installed.length === 0 ? settings : await findOriginal(location, installed, rest);
  const edit = original ? { text: original.text, skipsBackup: true } : { text: rest };
  const change = await editHooks('uninstall', location, settings, installed, { ...edit, dryRun });
  // It is now the same as the file.
  if (original?.backup && !dryRun) await rm(original.backup);

  const notes = (await otherInstallations(location, environment)).map(
    (other) =>
      `${other.file} still has the hooks. To remove them, run: ${hookSetupCommand('uninstall', other)}`,
  );
  return { ...change, earlierCommand: installed.find((hook) => hook.command)?.command?.words, notes };
}
