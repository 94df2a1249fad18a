import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Node } from 'jsonc-parser';
import { type Environment, repeatDoubt, warn } from '../../util/files/index.ts';
import { MantletError, sameName } from '../../util/index.ts';
import {
  type Jsonc,
  type Property,
  placeOf,
  propertiesOf,
  readJsonc,
  serversNode,
} from '../client-settings/jsonc.ts';
import { flagOf, proxyCommandOf } from './proxy-command.ts';
import { isDisabled, resolveEntry, type StartableEntry, servedEntry } from './server-entry.ts';
import { switchesAtStart } from './client-rules/read-client-rules.ts';

/** A server to start, or one that is left out so that the others can work. */
export type ServerEntry =
  | (StartableEntry & { isToolDenied?(tool: string): boolean })
  | { kind: 'unusable'; name: string; problem: string; error: MantletError };

export class SwitchedOffError extends MantletError {}

function startsProxyOn(file: string, entry: StartableEntry): boolean {
  if (entry.kind !== 'stdio') return false;
  const proxy = proxyCommandOf(entry);
  const servers = proxy && flagOf(proxy, '--servers');
  try {
    return servers !== undefined && realpathSync(resolve(entry.cwd ?? '', servers)) === realpathSync(file);
  } catch {
    return false;
  }
}

/** This file is the proxy's own, so its keys need not be spelt as a client wants them. */
function withKeysRespelt(document: Jsonc): Jsonc {
  for (const { name, node } of propertiesOf(document.root)) {
    const meant = ['mcpServers', 'servers'].find((key) => sameName(key, name));
    if (meant) Object.assign(node.children?.[0] ?? {}, { value: meant });
  }
  return document;
}

function warnOfRepeats(document: Jsonc, object: Node): void {
  const seen = new Set<string>();
  for (const { name, node, value } of propertiesOf(object)) {
    if (seen.has(name)) warn(placeOf(document, node), repeatDoubt(name));
    seen.add(name);
    warnOfRepeats(document, value);
  }
}

async function startable(
  document: Jsonc,
  server: Property,
  environment: Environment,
): Promise<StartableEntry> {
  const entry = await resolveEntry(document, server, environment);
  if (!startsProxyOn(document.file, entry)) return entry;
  throw new MantletError(
    `${placeOf(document, server.node)}: server "${server.name}" starts the proxy on this same file, which would never end.`,
    {
      hint: "Keep the guarded servers in a file of their own, and the proxy's entry in the client's config.",
    },
  );
}

/** The servers of an `mcpServers` file that are not disabled, in order, with their variables expanded. */
export async function readEntries(file: string, environment: Environment): Promise<ServerEntry[]> {
  const document = await readJsonc(file);
  const node = serversNode(document) ?? serversNode(withKeysRespelt(document));
  if (!node) {
    throw new MantletError(`${file}:1: there is no "mcpServers" key.`, {
      hint: 'Expected {"mcpServers": {"NAME": {"command": "…", "args": ["…"]}}}.',
    });
  }
  const switches = await switchesAtStart(file, environment);
  const entries: ServerEntry[] = [];
  for (const server of propertiesOf(node)) {
    warnOfRepeats(document, server.value);
    try {
      if (isDisabled(document, server)) continue;
      const { name } = server;
      const whyOff = switches?.whyOff(name, servedEntry(document, server));
      if (whyOff) throw new SwitchedOffError(`Claude Code has switched "${name}" off: ${whyOff}.`);
      const entry = await startable(document, server, environment);
      entries.push(
        switches ? { ...entry, isToolDenied: (tool) => switches.isToolDenied(name, tool) } : entry,
      );
    } catch (error) {
      if (!(error instanceof MantletError)) throw error;
      const problem = [error.shortMessage, error.hint ?? []].flat().join(' ');
      entries.push({ kind: 'unusable', name: server.name, problem, error });
    }
  }
  return entries;
}

/** As `readEntries`, but it is an error if none of them can start. */
export async function readServers(file: string, environment: Environment): Promise<ServerEntry[]> {
  const entries = await readEntries(file, environment);
  const [first] = entries;
  if (first?.kind === 'unusable' && entries.every(({ kind }) => kind === 'unusable')) throw first.error;
  return entries;
}
