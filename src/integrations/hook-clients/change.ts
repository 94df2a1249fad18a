import type { JSONPath } from 'jsonc-parser';
import { mapStrings } from '../../util/index.ts';
import { editSettings, type SettingsEdit, type SettingsFile } from '../client-settings/index.ts';
import type { HookEntry } from './client-setup.ts';
import type { HookLocation } from './locations.ts';

/** What `hook install` or `hook uninstall` did, or would do. */
export interface HookChange extends Omit<HookLocation, 'isCustomFile'> {
  version: 1;
  changed: boolean;
  dryRun: boolean;
  /** The diff of the file, with secrets masked. */
  diff: string;
  backup?: string;
  /** After an install: the words of the hook's command, its state folder and its events. */
  command?: string[];
  home?: string;
  events?: string[];
  notes: string[];
}

/** Edits a client's settings. The diff shows the texts of `entries`, except for a token. */
export async function editHooks(
  { client, scope }: HookLocation,
  settings: SettingsFile,
  entries: HookEntry[],
  edit: Omit<SettingsEdit, 'masking'>,
): Promise<Omit<HookChange, 'notes'>> {
  const publicValues: string[] = [];
  for (const { value } of entries)
    mapStrings(value, (text) => {
      if (!text.startsWith('Bearer ')) publicValues.push(text);
      return text;
    });
  const fieldAt = (path: JSONPath) =>
    path.findLast((key) => key === 'env' || key === 'headers') ?? (path[0] === 'hooks' && path.at(-1));
  const result = await editSettings(settings, { ...edit, masking: { fieldAt, publicValues } });
  return { version: 1, client, scope, file: settings.file, dryRun: edit.dryRun, ...result };
}
