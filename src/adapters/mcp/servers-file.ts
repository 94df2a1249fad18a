import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { MantletError } from '../../core/errors.ts';
import { placeOf, propertiesOf, readJsonc, serversNode, valueAt } from '../mcp-clients/jsonc.ts';
import { flagOf, proxyCommandOf } from '../mcp-clients/proxy-command.ts';
import { resolveEntry, type ServerEntry } from '../mcp-clients/server-entry.ts';

export type { ServerEntry };

function startsProxyOn(file: string, entry: ServerEntry): boolean {
  if (entry.kind !== 'stdio') return false;
  const proxy = proxyCommandOf(entry);
  const servers = proxy && flagOf(proxy, '--servers');
  try {
    return servers !== undefined && realpathSync(resolve(entry.cwd ?? '', servers)) === realpathSync(file);
  } catch {
    return false;
  }
}

/** The servers of an `mcpServers` file that are not disabled, in order, with their variables expanded. */
export async function readServers(
  file: string,
  environment: Record<string, string | undefined>,
): Promise<ServerEntry[]> {
  const document = await readJsonc(file);
  const node = serversNode(document);
  if (!node) {
    throw new MantletError(`${file}:1: there is no "mcpServers" key.`, {
      hint: 'Expected {"mcpServers": {"NAME": {"command": "…", "args": ["…"]}}}.',
    });
  }
  const entries: ServerEntry[] = [];
  for (const server of propertiesOf(node)) {
    if (valueAt(document, ['disabled'], server.value) === true) continue;
    const entry = await resolveEntry(document, server, environment);
    if (startsProxyOn(file, entry)) {
      throw new MantletError(
        `${placeOf(document, server.node)}: server "${server.name}" starts the proxy on this same file, which would never end.`,
        {
          hint: "Keep the guarded servers in a file of their own, and the proxy's entry in the client's config.",
        },
      );
    }
    entries.push(entry);
  }
  return entries;
}
