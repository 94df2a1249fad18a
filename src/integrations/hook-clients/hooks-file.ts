import { existsSync, statSync } from 'node:fs';
import { getNodeValue, type Node } from 'jsonc-parser';
import { canonicalJson, MantletError, recordOrEmpty } from '../../util/index.ts';
import {
  appendItem,
  JsoncDocument,
  readSettingsText,
  removeValue,
  replaceValue,
  type SettingsFile,
} from '../client-settings/index.ts';
import type { HookEntry } from './client-setup.ts';
import { HookCommand } from './hook-command.ts';

/** The path tells Mantlet's HTTP hooks from the user's. */
export const httpHookUrl = (port: string): string => `http://127.0.0.1:${port}/mantlet`;
const HTTP_HOOK_URL = /^http:\/\/127\.0\.0\.1:\d+\/mantlet$/;

/** One of Mantlet's hooks in a client's settings. */
export interface InstalledHook extends HookEntry {
  /** The item's node in its list. If it is a group, `handler` is one of its hooks, and the user's may be beside it. */
  item: Node;
  handler: Node;
  /** Undefined for an HTTP hook. */
  command?: HookCommand;
}

export async function readSettingsFile(file: string): Promise<SettingsFile> {
  if (!existsSync(file)) return { file, text: undefined };
  // A repository can make it a link to a pipe, which would never end.
  if (statSync(file).isFile()) return { file, text: await readSettingsText(file) };
  throw new MantletError(`${file} is not a regular file.`, {
    hint: "Name the client's settings file with --file.",
  });
}

/** A missing or empty file is taken as the template. */
export function parseSettings({ file, text }: SettingsFile, template = {}): JsoncDocument {
  return new JsoncDocument(file, text?.trim() ? text : `${JSON.stringify(template, null, 2)}\n`);
}

function commandOf(handler: Node, client: string): HookCommand | undefined {
  const { command, bash, powershell, args } = recordOrEmpty(getNodeValue(handler));
  const line = command ?? bash ?? powershell;
  if (typeof line !== 'string') return undefined;
  return Array.isArray(args)
    ? HookCommand.fromWords([line, ...args.map(String)], client)
    : HookCommand.parse(line, client);
}

export function installedHooks(document: JsoncDocument, client: string): InstalledHook[] {
  const events = document.uniqueProperties(document.valueAt(document.root, 'hooks'));
  const itemsOf = (list: Node | undefined) => (list?.type === 'array' ? list.children : undefined);
  return events.flatMap(({ name, value: list }) =>
    (itemsOf(list) ?? []).flatMap((item) =>
      (itemsOf(document.valueAt(item, 'hooks')) ?? [item]).flatMap((handler) => {
        const command = commandOf(handler, client);
        const isOwn = command || HTTP_HOOK_URL.test(document.valueAt(handler, 'url')?.value);
        return isOwn ? { path: ['hooks', name], value: getNodeValue(item), item, handler, command } : [];
      }),
    ),
  );
}

const isShared = ({ item, handler }: InstalledHook): boolean =>
  item !== handler && handler.parent?.children?.length !== 1;
const isAt = (path: string[]) => (entry: HookEntry) => entry.path.join() === path.join();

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
