import { lstat } from 'node:fs/promises';
import { getNodeValue, type Node } from 'jsonc-parser';
import { canonicalJson, MantletError, recordOrEmpty } from '../../util/index.ts';
import {
  appendItem,
  isFile,
  JsoncDocument,
  listOrEmpty,
  readSettingsText,
  removeValue,
  replaceValue,
  type SettingsFile,
} from '../client-settings/index.ts';
import { HookCommand } from './hook-command.ts';

/** The path tells Mantlet's HTTP hooks from the user's. */
export const httpHookUrl = (port: string): string => `http://127.0.0.1:${port}/mantlet`;
const HTTP_HOOK_URL = /^http:\/\/127\.0\.0\.1:\d+\/mantlet$/;

/** OpenCode has no hooks. It loads this plugin, whose options hold the command. */
export const PLUGIN_FILE = 'opencode-plugin.mjs';

/** An item that `install` adds to a list in a client's settings. */
export interface HookEntry {
  /** The keys that lead to the list, such as `hooks` and `PreToolUse`. */
  path: string[];
  value: unknown;
}

/** One of Mantlet's hooks in a client's settings. */
export interface InstalledHook extends HookEntry {
  /** The item's node in its list. If it is a group, `handler` is one of its hooks, and the user's may be beside it. */
  item: Node;
  handler: Node;
  /** The settings of the handler and of its group. */
  fields: Record<string, unknown>;
  /** Undefined for an HTTP hook. */
  command?: HookCommand;
}

export async function readSettingsFile(file: string): Promise<SettingsFile> {
  if (isFile(file)) return { file, text: await readSettingsText(file) };
  // A link that leads nowhere must not be replaced.
  if (!(await lstat(file).catch(() => undefined))) return { file, text: undefined };
  throw new MantletError(`${file} is not a regular file.`, {
    hint: "Give the client's settings file with --file.",
  });
}

/** A file that is missing, or has nothing in it, is taken as the template. */
export function parseSettings({ file, text = '' }: SettingsFile, template = {}): JsoncDocument {
  const isEmpty = /^(?:\{\s*\})?$/.test(text.trim());
  return new JsoncDocument(file, isEmpty ? `${JSON.stringify(template, null, 2)}\n` : text);
}

/** Puts the settings of a handler, of its group and of a plugin into one record. */
export function fieldsOf(
  item: unknown,
  handler = listOrEmpty(recordOrEmpty(item).hooks)[0],
): Record<string, unknown> {
  if (Array.isArray(item)) return { ...recordOrEmpty(item[1]), plugin: item[0] };
  const { hooks: _, ...group } = recordOrEmpty(item);
  return { ...group, ...recordOrEmpty(handler) };
}

/** Returns a line for a shell, or a list of words. */
export function commandIn({ command, bash, powershell, args }: Record<string, unknown>): string | string[] {
  if (Array.isArray(command) || Array.isArray(args)) return [command, args ?? []].flat().map(String);
  return String(command ?? bash ?? powershell ?? '');
}

export function installedHooks(document: JsoncDocument, client: string): InstalledHook[] {
  const itemsOf = (list: Node | undefined) => (list?.type === 'array' ? list.children : undefined);
  const events = document.uniqueProperties(document.valueAt(document.root, 'hooks'));
  const lists = [
    ...events.map(({ name, value }) => ({ path: ['hooks', name], list: value })),
    { path: ['plugin'], list: document.valueAt(document.root, 'plugin') },
  ];
  return lists.flatMap(({ path, list }) =>
    (itemsOf(list) ?? []).flatMap((item) =>
      (itemsOf(document.valueAt(item, 'hooks')) ?? [item]).flatMap((handler) => {
        const value = getNodeValue(item);
        const fields = fieldsOf(value, item === handler ? value : getNodeValue(handler));
        const command = HookCommand.parse(commandIn(fields), client);
        const isOwn = command || (client === 'claude-code' && HTTP_HOOK_URL.test(String(fields.url)));
        return isOwn ? { path, value, item, handler, fields, command } : [];
      }),
    ),
  );
}

const isShared = ({ item, handler }: InstalledHook): boolean =>
  item !== handler && handler.parent?.children?.length !== 1;

export const isAt = (path: string[]) => (entry: HookEntry) => entry.path.join() === path.join();

function assertRoomFor(document: JsoncDocument, path: string[]): void {
  let node: Node | undefined = document.root;
  for (const [depth, key] of path.entries()) {
    node = document.valueAt(node, key);
    const [type, noun] = depth === path.length - 1 ? ['array', 'a list'] : ['object', 'an object'];
    if (node && node.type !== type)
      throw document.errorAt(node, `"${key}" is not ${noun}`, 'Correct it, or remove it.');
  }
}

/** Makes `entries` the only hooks of Mantlet. One that changes keeps its place, since Codex trusts hooks by position. */
export function withHooks(original: JsoncDocument, client: string, entries: HookEntry[]): JsoncDocument {
  const isSurplus = (hook: InstalledHook, index: number, all: InstalledHook[]): boolean =>
    isShared(hook) || !entries.some(isAt(hook.path)) || all.slice(0, index).some(isAt(hook.path));
  const surplus = installedHooks(original, client).find(isSurplus);
  if (surplus)
    return withHooks(
      removeValue(original, isShared(surplus) ? surplus.handler : surplus.item),
      client,
      entries,
    );

  return entries.reduce((document, { path, value }) => {
    assertRoomFor(document, path);
    const present = installedHooks(document, client).find(isAt(path));
    if (!present) return appendItem(document, path, value);
    return canonicalJson(present.value) === canonicalJson(value)
      ? document
      : replaceValue(document, present.item, value);
  }, original);
}
