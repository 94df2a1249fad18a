import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { validate } from '../../util/index.ts';
import {
  JsoncDocument,
  type JsoncProperty,
  readSettingsText,
  SIDECAR_SUFFIX,
} from '../client-settings/index.ts';
import { type ConfigLocation, serversFileOf } from './locations.ts';
import { ProxyCommand } from './proxy-command.ts';
import { parseServerEntry, type ServerEntry } from './server-entry.ts';
import { findServerList, SERVER_LIST_HINT, type ServerList } from './servers-file.ts';

export interface ConfiguredServer extends JsoncProperty {
  entry: ServerEntry;
  /** Set if the entry starts `mantlet mcp`. */
  proxy?: ProxyCommand;
}

/** The servers that a client has in one scope. */
export interface ClientConfig extends ServerList, ConfigLocation {
  servers: ConfiguredServer[];
  /** The entry that `mcp install` made. */
  installed?: ConfiguredServer & { proxy: ProxyCommand; serversFile: string };
}

function findInstalled(servers: ConfiguredServer[], location: ConfigLocation): ClientConfig['installed'] {
  const expected = serversFileOf(location);
  const candidates = servers.flatMap(({ proxy, ...server }) => {
    const file = proxy?.flag('--servers');
    if (!proxy || !file?.endsWith(SIDECAR_SUFFIX)) return [];
    return { ...server, proxy, serversFile: resolve(dirname(location.file), file) };
  });
  const found = candidates.find(({ serversFile }) => serversFile === expected) ?? candidates[0];
  // In a project that was moved or copied, the entry still names the old path.
  return found && existsSync(expected) ? { ...found, serversFile: expected } : found;
}

/** Returns undefined if the location has no servers. */
export async function readClientConfig(location: ConfigLocation): Promise<ClientConfig | undefined> {
  const { file, project, isCustomFile } = location;
  const text = isCustomFile || existsSync(file) ? await readSettingsText(file) : '';
  if (text.trim() === '') return undefined;
  const document = new JsoncDocument(file, text, SERVER_LIST_HINT);
  const list = findServerList(document, project === undefined ? [] : ['projects', project]);
  if (!list?.servers.length) return undefined;
  const servers = list.servers.map((server): ConfiguredServer => {
    const entry = parseServerEntry(server, validate);
    return { ...server, entry, proxy: ProxyCommand.parse(entry) };
  });

  return { ...location, ...list, servers, installed: findInstalled(servers, location) };
}
