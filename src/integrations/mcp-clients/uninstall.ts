import { existsSync } from 'node:fs';
import { getNodeValue } from 'jsonc-parser';
import { distinct } from '../../util/index.ts';
import { listOrEmpty, type MemberText, ObjectText } from '../client-settings/index.ts';
import { type ConfigChange, editConfig, moveServers } from './change.ts';
import { type ClientConfig, readClientConfig } from './client-config.ts';
import {
  chosenLocations,
  type McpClient,
  type SetupOptions,
  serversFileOf,
  setupCommand,
} from './locations.ts';
import { readInstalledServers } from './servers-file.ts';

async function restoreServers(
  config: ClientConfig,
  { name: entry, serversFile, proxy }: NonNullable<ClientConfig['installed']>,
  dryRun: boolean,
): Promise<ConfigChange> {
  const guarded = await readInstalledServers(serversFile);
  const [source, target] = [new ObjectText(guarded), new ObjectText(config)];
  const staying = target.members.filter(({ name }) => name !== entry);
  const { added, notes } = moveServers(source.members, source, target, staying);

  // The servers return to their order from before the install, and newer ones go last.
  const order = listOrEmpty(getNodeValue(guarded.document.root).order);
  const rank = ({ name }: MemberText): number => (order.includes(name) ? order.indexOf(name) : order.length);
  const members = target.members.flatMap((member) => (member.name === entry ? added : member));
  members.sort((a, b) => rank(a) - rank(b));
  // A server that was commented out at the end of the servers file comes back as that comment.
  const comments = target.reindent(source.tail, source).trimEnd();
  const tail = comments + (comments && !/^[\r\n]/.test(target.tail) ? target.eol : '') + target.tail;

  // A servers file at another path belongs to another config, which may still use it.
  const sidecar = serversFile === serversFileOf(config) ? { file: serversFile, text: null } : undefined;
  if (!sidecar) notes.push(`${serversFile} was not made for this config, so it stays.`);
  notes.push(
    "The tools have their own servers' prefixes again. Update the client's permission rules to match.",
  );
  const text = target.withMembers(members, tail);
  const change = await editConfig(config, proxy, { text, sidecar, dryRun });
  const moved = added.map(({ name }) => name);
  return { ...change, serversFile, entry, moved, guarded: [], left: [], notes };
}

/** Undoes `installProxy`, and keeps what was edited or added in either file since. */
export async function uninstallProxy(client: McpClient, options: SetupOptions): Promise<ConfigChange> {
  const { dryRun = false } = options;
  const locations = chosenLocations(client, options);
  const withServersFile = locations.filter((location) => existsSync(serversFileOf(location)));
  for (const location of locations) {
    const config = await readClientConfig(location);
    if (!config?.installed) continue;
    const change = await restoreServers(config, config.installed, dryRun);
    const others = withServersFile.filter((other) => serversFileOf(other) !== serversFileOf(config));
    for (const other of others)
      change.notes.push(`Still in the ${other.scope} scope. Run: ${setupCommand('uninstall', other)}`);
    return change;
  }
  const unused = distinct(withServersFile.map(serversFileOf));
  const notes = unused.map((file) => `No entry uses ${file}. Copy from it any server that you still want.`);
  return { version: 1, client, changed: false, dryRun, moved: [], guarded: [], left: [], diff: '', notes };
}
