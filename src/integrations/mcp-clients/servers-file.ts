import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { getNodeValue, type Node } from 'jsonc-parser';
import { type Environment, repeatedKeyWarning, warn } from '../../util/files/index.ts';
import { MantletError, sameName } from '../../util/index.ts';
import { JsoncDocument, type JsoncProperty, readSettingsText } from '../client-settings/index.ts';
import type { ProxiedServer } from '../mcp/index.ts';
import { claudeCodeRulesAtStart } from './client-rules/claude-code.ts';
import { ProxyCommand } from './proxy-command.ts';
import { isEntryDisabled, parseServerEntry, resolveServerEntry } from './server-entry.ts';

/** The object in a document that maps servers' names to their entries. */
export interface ServerList {
  document: JsoncDocument;
  node: Node;
  servers: JsoncProperty[];
}

export const SERVER_LIST_HINT = 'Expected {"mcpServers": {"NAME": {"command": "…", "args": ["…"]}}}.';

/** Finds `mcpServers` in the object at `path`. VS Code calls it `servers`. */
export function findServerList(
  document: JsoncDocument,
  path: string[] = [],
  isSameKey = (a: string, b: string): boolean => a === b,
): ServerList | undefined {
  const parent = path.reduce<Node | undefined>((parent, key) => document.valueAt(parent, key), document.root);
  const lists = document
    .uniqueProperties(parent, (name) => isSameKey('mcpServers', name) || isSameKey('servers', name))
    .flatMap(({ value }) => (value.type === 'null' ? [] : value));
  const [node = lists[0], second] = lists.filter(({ children }) => children?.length !== 0);
  const hint = 'Keep them all under the one that your client reads.';
  if (second) throw document.errorAt(second, 'both "mcpServers" and "servers" hold servers', hint);
  if (node && node.type !== 'object')
    throw document.errorAt(node, 'the servers are not in an object', SERVER_LIST_HINT);
  return node && { document, node, servers: document.uniqueProperties(node) };
}

/** Only the proxy reads a servers file, so its keys may be in any letter case. */
export function parseServersFile(file: string, text: string): ServerList {
  const document = new JsoncDocument(file, text, SERVER_LIST_HINT);
  const list = findServerList(document) ?? findServerList(document, [], sameName);
  if (list) return list;
  throw new MantletError(`${file}:1: there is no "mcpServers" key.`, { hint: SERVER_LIST_HINT });
}

/** Reads the servers file that an entry in a client's config names. */
export async function readInstalledServers(file: string): Promise<ServerList> {
  if (existsSync(file)) return parseServersFile(file, await readSettingsText(file));
  throw new MantletError(`${file}: the file of guarded servers is gone.`, {
    hint: "Put it back, or copy the servers from a .bak file beside the config and remove Mantlet's entry.",
  });
}

export class SwitchedOffError extends MantletError {}

function startsProxyOn(file: string, server: ProxiedServer): boolean {
  if (server.kind !== 'stdio') return false;
  const named = ProxyCommand.parse(server)?.flag('--servers');
  try {
    return named !== undefined && realpathSync(resolve(server.cwd ?? '', named)) === realpathSync(file);
  } catch {
    return false;
  }
}

function warnOfDuplicateKeys({ document, value }: JsoncProperty): void {
  const seen = new Set<string>();
  for (const field of document.properties(value)) {
    if (seen.has(field.name)) warn(document.locate(field.node), repeatedKeyWarning(field.name));
    seen.add(field.name);
    warnOfDuplicateKeys(field);
  }
}

/** Resolves the servers that are not disabled, in order. One that cannot start is returned as `unusable`. */
export async function resolveServers(list: ServerList, environment: Environment): Promise<ProxiedServer[]> {
  const { document } = list;
  const rules = await claudeCodeRulesAtStart(document.file, environment);
  const servers: ProxiedServer[] = [];
  for (const property of list.servers) {
    const { name } = property;
    warnOfDuplicateKeys(property);
    try {
      // The rest of a disabled entry need not be valid.
      if (isEntryDisabled(getNodeValue(property.value) ?? {})) continue;
      const entry = parseServerEntry(property);
      if (isEntryDisabled(entry)) continue;
      const reason = rules?.whyDisabled(name, entry);
      if (reason) throw new SwitchedOffError(`Claude Code has switched "${name}" off: ${reason}.`);
      const server = await resolveServerEntry(property, environment);
      if (startsProxyOn(document.file, server)) {
        const problem = `server "${name}" starts the proxy on this same file, which would never end`;
        const hint =
          "Keep the guarded servers in a file of their own, and the proxy's entry in the client's config.";
        throw document.errorAt(property.node, problem, hint);
      }
      servers.push({ ...server, isToolDenied: rules && ((tool) => rules.isToolDenied(name, tool)) });
    } catch (error) {
      if (!(error instanceof MantletError)) throw error;
      const problem = [error.shortMessage, error.hint ?? []].flat().join(' ');
      servers.push({ kind: 'unusable', name, problem, error });
    }
  }
  return servers;
}

/** Reads the file of `mcp --servers`. It is an error if it has enabled servers and none of them can start. */
export async function readServers(file: string, environment: Environment): Promise<ProxiedServer[]> {
  const servers = await resolveServers(parseServersFile(file, await readSettingsText(file)), environment);
  const [first] = servers;
  if (first?.kind === 'unusable' && servers.every(({ kind }) => kind === 'unusable')) throw first.error;
  return servers;
}
