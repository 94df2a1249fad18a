import type { JSONPath } from 'jsonc-parser';
import {
  type EditResult,
  editSettings,
  type SettingsEdit,
  type SettingsFile,
} from '../client-settings/index.ts';
import type { HookProblem } from './client-setup.ts';
import { CLIENT_SETUPS } from './clients/all-clients.ts';
import { commandIn, fieldsOf, type HookEntry } from './hooks-file.ts';
import type { HookLocation } from './locations.ts';

/** What `hook install` or `hook uninstall` did, or would do. */
export interface HookChange extends Omit<HookLocation, 'isCustomFile'>, EditResult {
  version: 1;
  dryRun: boolean;
  /** The words of the command that is now installed, and of the one that was. */
  command?: string[];
  earlierCommand?: string[];
  /** After an install: the state folder, the user's policy if there is one, its mode, and the events. */
  home?: string;
  policy?: string;
  mode?: string;
  events?: string[];
  /** What keeps the installed hooks from guarding every call. */
  problems: HookProblem[];
  notes: string[];
}

/** The diff shows Mantlet's own texts, but for the token, and how the user's other hooks are started. */
function maskingFor(entries: HookEntry[], template = {}) {
  const publicValues = entries.flatMap(({ value }) => {
    const { name, plugin, shell, onFailure, ...fields } = fieldsOf(value);
    return [name, plugin, shell, onFailure, commandIn(fields)].flat();
  });
  const isShown = (path: JSONPath) => path[0] === 'hooks' || /^(?:model|theme)$/.test(path.join());
  const fieldAt = (path: JSONPath): unknown =>
    path.find((key) => key === 'env' || key === 'headers') ?? (isShown(path) && path.at(-1));
  return { fieldAt, publicValues: [...publicValues, ...Object.values(template)], context: 1 };
}

/** Edits the file that has the hooks, and any other file that goes with it. `entries` are those that come or go. */
export async function editHooks(
  action: 'install' | 'uninstall',
  { client, scope }: HookLocation,
  settings: SettingsFile,
  entries: HookEntry[],
  edit: SettingsEdit,
): Promise<HookChange> {
  const { template, editOtherFile } = CLIENT_SETUPS[client];
  const [{ file }, { dryRun }] = [settings, edit];
  // A fault in the other file must show before the first is written.
  if (!dryRun) await editOtherFile?.(action, file, true);
  const own = await editSettings(settings, edit, maskingFor(entries, template));
  const other = await editOtherFile?.(action, file, dryRun);
  const notes = other?.changed && action === 'install' ? [other.note] : [];
  const both = { changed: own.changed || other?.changed === true, diff: own.diff + (other?.diff ?? '') };
  return { version: 1, client, scope, file, dryRun, ...own, ...both, problems: [], notes };
}
