import manifest from '../../../../package.json' with { type: 'json' };
import { isRecord, LongInteger } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import { registerDescription, scanDescription, scanForClient } from '../inspection/scan.ts';
import type { ProxySession } from '../proxy-session.ts';
import { joinFields } from '../rpc/protocol.ts';
import type { UpstreamServer } from '../upstream-server.ts';

/** The result has every capability that either side has. */
function mergeCapabilities(first: unknown, second: unknown): unknown {
  if (!isRecord(first) || !isRecord(second) || first instanceof LongInteger)
    return first || (second ?? first);
  const keys = new Set([...Object.keys(first), ...Object.keys(second)]);
  return Object.fromEntries([...keys].map((key) => [key, mergeCapabilities(first[key], second[key])]));
}

/** Builds the proxy's answer to `initialize` from those of its servers. A single server keeps its own name. */
export async function mergeInitializeResults(
  session: ProxySession,
  servers: UpstreamServer[],
): Promise<JsonNode> {
  const isSingle = session.serverNames.length === 1;
  const sections: string[] = [];
  const versions: string[] = [];
  let serverInfo: unknown = { name: 'mantlet', version: manifest.version };
  let capabilities: JsonNode = {};
  let others: JsonNode = {};
  for (const { name, initializeResult } of servers) {
    const { protocolVersion, serverInfo: info, capabilities: own, instructions, ...rest } = initializeResult;
    versions.push(String(protocolVersion));
    if (isSingle && info) serverInfo = info;
    capabilities = mergeCapabilities(capabilities, await scanForClient(session, own as JsonNode)) as JsonNode;
    others = joinFields([others, await scanDescription(session, `${name} (initialize)`, rest)]);
    if (typeof instructions !== 'string' || instructions === '') continue;
    const shown = await registerDescription(session, `${name} (instructions)`, instructions);
    sections.push(isSingle ? shown : `## ${name}\n\n${shown}`);
  }
  // The list of tools changes when a person accepts a changed tool, or when a server ends.
  if (capabilities.tools)
    capabilities = mergeCapabilities(capabilities, { tools: { listChanged: true } }) as JsonNode;
  const identity = await scanForClient(session, { protocolVersion: versions.sort().at(-1), serverInfo });
  return { ...others, ...identity, capabilities, instructions: sections.join('\n\n') || undefined };
}
