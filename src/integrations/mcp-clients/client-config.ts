import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Node } from 'jsonc-parser';
import type { Environment } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import { type Jsonc, type Property, parseJsonc, propertiesOf, readConfigText, serversNode } from '../client-settings/jsonc.ts';
import { flagOf, type ProxyCommand, proxyCommandOf } from './proxy-command.ts';
import { type WrittenEntry, writtenEntry } from './server-entry.ts';
import { SERVERS_SUFFIX, type Site, serversFileOf, sitesOf } from './locations.ts';

export interface Listed extends Property {
  entry: WrittenEntry;
  /** Set if the entry starts `mantlet mcp`. */
  proxy?: ProxyCommand;
}

/** What a site holds. */
export interface Survey {
  site: Site;
  document: Jsonc;
  /** The object of servers. */
  node: Node;
  servers: Listed[];
  /** The entry that `mcp install` made. */
  installed?: Listed & { proxy: ProxyCommand; serversFile: string };
}

function installedAmong(servers: Listed[], site: Site): Survey['installed'] {
  const own = serversFileOf(site);
  const made = servers.flatMap(({ proxy, ...server }) => {
    const named = proxy && flagOf(proxy, '--servers');
    return proxy && named?.endsWith(SERVERS_SUFFIX)
      ? { ...server, proxy, serversFile: resolve(dirname(site.file), named) }
      : [];
  });
  const found = made.find(({ serversFile }) => serversFile === own) ?? made[0];
  // In a project that was moved or copied, the entry still names the old place.
  return found && existsSync(own) ? { ...found, serversFile: own } : found;
}

/** Nothing, if the site has no servers. */
export async function surveyOf(site: Site): Promise<Survey | undefined> {
  if (!site.isNamed && !existsSync(site.file)) return undefined;
  const text = await readConfigText(site.file);
  if (text.trim() === '') return undefined;
  const document = parseJsonc(site.file, text);
  const node = serversNode(document, site.parent);
  const servers = propertiesOf(node).map((server): Listed => {
    const entry = writtenEntry(document, server);
    return { ...server, entry, proxy: proxyCommandOf(entry) };
  });
  if (!node || servers.length === 0) return undefined;
  return { site, document, node, servers, installed: installedAmong(servers, site) };
}

export interface OtherScope {
  site: Site;
  survey?: Survey;
  /** Why it could not be read. */
  error?: MantletError;
}

/** The client's other configs that count in the working folder. */
export function otherScopes(own: Site, environment: Environment): Promise<OtherScope[]> {
  const isOther = ({ file, parent }: Site): boolean => file !== own.file || parent[1] !== own.parent[1];
  const sites = own.isNamed ? [] : sitesOf(own.client, environment).filter(isOther);
  return Promise.all(
    sites.map(async (site) => {
      try {
        return { site, survey: await surveyOf(site) };
      } catch (error) {
        if (!(error instanceof MantletError)) throw error;
        return { site, error };
      }
    }),
  );
}

/** The servers file of an installed entry. */
export async function readServersFile(file: string): Promise<{ document: Jsonc; node: Node }> {
  if (!existsSync(file)) {
    throw new MantletError(`${file}: the file of guarded servers is gone.`, {
      hint: "Put it back, or copy the servers from a .bak file beside the config and remove Mantlet's entry.",
    });
  }
  const document = parseJsonc(file, await readConfigText(file));
  const node = serversNode(document);
  if (node) return { document, node };
  throw new MantletError(`${file}:1: there is no "mcpServers" key.`, {
    hint: 'Expected {"mcpServers": {"NAME": {…}}}.',
  });
}
