import { existsSync } from 'node:fs';
import type { Node } from 'jsonc-parser';
import { MantletError, sameName } from '../../util/index.ts';
import {
  fileAndLine,
  findJsoncNode,
  type JsoncDocument,
  jsoncProperties,
  parseJsonc,
  readSettingsText,
  rejectDuplicateKeys,
} from '../client-settings/index.ts';

/** The object in a document that maps servers' names to their entries. */
export interface ServerList {
  document: JsoncDocument;
  node: Node;
}

export const SERVER_LIST_HINT = 'Expected {"mcpServers": {"NAME": {"command": "…", "args": ["…"]}}}.';

/** Finds `mcpServers` in the object at `path`. VS Code calls it `servers`. */
export function findServerList(
  document: JsoncDocument,
  path: string[] = [],
  isSameKey = (a: string, b: string): boolean => a === b,
): ServerList | undefined {
  const candidates = jsoncProperties(document, findJsoncNode(document, path)).filter(
    ({ name }) => isSameKey('mcpServers', name) || isSameKey('servers', name),
  );
  const lists = rejectDuplicateKeys(candidates).flatMap(({ value }) => (value.type === 'null' ? [] : value));
  const [node = lists[0], second] = lists.filter(({ children }) => children?.length !== 0);
  const errorAt = (at: Node, problem: string, hint = SERVER_LIST_HINT): MantletError =>
    new MantletError(`${fileAndLine(document, at)}: ${problem}.`, { hint });
  if (second)
    throw errorAt(
      second,
      'both "mcpServers" and "servers" hold servers',
      'Keep them all under the one that your client reads.',
    );
  if (node && node.type !== 'object') throw errorAt(node, 'the servers are not in an object');
  rejectDuplicateKeys(jsoncProperties(document, node));
  return node && { document, node };
}

/** Only the proxy reads a servers file, so its keys may be in any letter case. */
export function parseServersFile(file: string, text: string): ServerList {
  const document = parseJsonc(file, text, SERVER_LIST_HINT);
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
