import { lstatSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { MantletError } from '../../util/index.ts';
import { backupsOf, type SettingsFile } from '../client-settings/index.ts';
import { editHooks, type HookChange } from './change.ts';
import type { HookEntry } from './client-setup.ts';
import { CLIENT_SETUPS, type CodingAgent } from './clients/all-clients.ts';
import { installedHooks, parseSettings, readSettingsFile, withHooks } from './hooks-file.ts';
import { chosenLocation, type LocationOptions } from './locations.ts';

/**
 * Finds the file as it was before `install`, if nothing else has changed since: its backup, or no file at all.
 * Taking the hooks out cannot tell whether an empty list, or the file itself, was there before.
 */
async function findOriginal(file: string, client: CodingAgent, entries: HookEntry[], withoutHooks: string) {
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

export async function uninstallHooks(
  client: CodingAgent,
  options: LocationOptions & { dryRun?: boolean },
): Promise<HookChange> {
  const { dryRun = false } = options;
  const location = chosenLocation(client, options);
  const settings = await readSettingsFile(location.file);
  const document = parseSettings(settings);
  const installed = installedHooks(document, client);
  const entries = CLIENT_SETUPS[client] && installed;
  if (installed.length === 0)
    return { ...(await editHooks(location, settings, [], { text: settings.text, dryRun })), notes: [] };
  const { text } = withHooks(document, client, []);
  const original = await findOriginal(location.file, client, entries, text);
  const change = await editHooks(location, settings, entries, {
    text: original ? original.text : text,
    skipsBackup: original !== undefined,
    dryRun,
  });
  // It is now the same as the file.
  if (original?.backup && !dryRun) await rm(original.backup);
  return { ...change, notes: [] };
}
