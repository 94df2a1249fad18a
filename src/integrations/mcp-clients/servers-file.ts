import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { getNodeValue } from 'jsonc-parser';
import { type Environment, repeatedKeyWarning, warn } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';
import {
  fileAndLine,
  type JsoncProperty,
  jsoncProperties,
  readSettingsText,
} from '../client-settings/index.ts';
import type { ProxiedServer } from '../mcp/index.ts';
import { claudeCodeRulesAtStart } from './client-rules/claude-code.ts';
import { ProxyCommand } from './proxy-command.ts';
import { isEntryDisabled, parseServerEntry, resolveServerEntry } from './server-entry.ts';
import { parseServersFile, type ServerList } from './server-list.ts';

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
  for (const field of jsoncProperties(document, value)) {
    if (seen.has(field.name)) warn(fileAndLine(document, field.node), repeatedKeyWarning(field.name));
    seen.add(field.name);
    warnOfDuplicateKeys(field);
  }
}

/** Resolves the servers that are not disabled, in order. One that cannot start is returned as `unusable`. */
export async function resolveServers(
  { document, node }: ServerList,
  environment: Environment,
): Promise<ProxiedServer[]> {
  const rules = await claudeCodeRulesAtStart(document.file, environment);
  const servers: ProxiedServer[] = [];
  for (const property of jsoncProperties(document, node)) {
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
        const problem = `server "${name}" starts the proxy on this same file, which would never end.`;
        const hint =
          "Keep the guarded servers in a file of their own, and the proxy's entry in the client's config.";
        throw new MantletError(`${fileAndLine(document, property.node)}: ${problem}`, { hint });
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
