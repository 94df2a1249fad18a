import { getNodePath } from 'jsonc-parser';
import { canonicalJson } from '../../util/index.ts';
import {
  editSettings,
  type MemberText,
  type ObjectText,
  type SettingsEdit,
} from '../client-settings/index.ts';
import type { ClientConfig } from './client-config.ts';
import type { ConfigScope, McpClient } from './locations.ts';
import type { ProxyCommand } from './proxy-command.ts';
import type { MoveBlocker } from './server-entry.ts';

/** What `mcp install` or `mcp uninstall` did, or would do. */
export interface ConfigChange {
  version: 1;
  client: McpClient;
  scope?: ConfigScope;
  /** The client's config. */
  file?: string;
  serversFile?: string;
  /** The name of the proxy's entry. */
  entry?: string;
  changed: boolean;
  dryRun: boolean;
  /** The servers that went behind the proxy, or came back. */
  moved: string[];
  /** The servers that are behind this proxy afterwards. */
  guarded: string[];
  left: ({ name: string } & MoveBlocker)[];
  /** The diff of the config, with secrets masked. */
  diff: string;
  backup?: string;
  notes: string[];
}

export function unusedName(name: string, taken: readonly { name: string }[]): string {
  let candidate = name;
  for (let count = 2; taken.some((other) => other.name === candidate); count++)
    candidate = `${name}-${count}`;
  return candidate;
}

/** Fits servers into another list. An exact duplicate of one that is `present` is dropped, and a namesake is renamed. */
export function moveServers(servers: MemberText[], from: ObjectText, to: ObjectText, present = to.members) {
  const added: MemberText[] = [];
  const notes: string[] = [];
  for (const server of servers) {
    const namesake = present.find(({ name }) => name === server.name);
    if (namesake && canonicalJson(namesake.value) === canonicalJson(server.value)) continue;
    const name = namesake && unusedName(server.name, [...present, ...servers, ...added]);
    const note = `Two different servers were named "${server.name}", so the one that moved is now "${name}".`;
    if (name) notes.push(note);
    added.push(to.adopt(server, from, name));
  }
  return { added, notes };
}

/** Edits a config, and returns the fields of the change that `install` and `uninstall` have in common. */
export async function editConfig(config: ClientConfig, proxy: ProxyCommand, edit: SettingsEdit) {
  const { client, scope, file, document, node } = config;
  const { command, args } = proxy.commandLine;
  const listPath = getNodePath(node);
  const fieldAt = (path: unknown[]) =>
    listPath.every((key, at) => path[at] === key) && path[listPath.length + 1];
  const masking = { fieldAt, publicValues: [command, ...args] };
  const result = await editSettings(document, edit, masking);
  return { version: 1, client, scope, file, dryRun: edit.dryRun, ...result } as const;
}
