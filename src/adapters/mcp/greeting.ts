import manifest from '../../../package.json' with { type: 'json' };
import { isRecord } from '../../core/json.ts';
import type { Node } from '../wire-node.ts';
import type { Recall } from './recall.ts';
import type { UpstreamServer } from './upstream-server.ts';

/** What any of them can do. */
function merged(first: unknown, second: unknown): unknown {
  if (!isRecord(first) || !isRecord(second)) return first || second;
  const keys = new Set([...Object.keys(first), ...Object.keys(second)]);
  return Object.fromEntries([...keys].map((key) => [key, merged(first[key], second[key])]));
}

/** The proxy's answer to `initialize`, made from those of its servers. A lone server speaks for itself. */
export async function greetingFor(
  servers: UpstreamServer[],
  recall: Recall,
  { isLone }: { isLone: boolean },
): Promise<Node> {
  const greetings = servers.map(({ greeting }) => greeting);
  const capabilities = greetings.map((greeting) => greeting.capabilities).reduce(merged, {}) as Node;
  const instructions: string[] = [];
  for (const { name, greeting } of servers) {
    if (typeof greeting.instructions !== 'string' || greeting.instructions === '') continue;
    const text = await recall.describe(`${name} (instructions)`, greeting.instructions);
    instructions.push(isLone ? text : `## ${name}\n\n${text}`);
  }
  const own = { name: 'mantlet', version: manifest.version };
  return {
    protocolVersion: greetings
      .map(({ protocolVersion }) => String(protocolVersion))
      .sort()
      .at(-1),
    // The list changes when a person accepts a tool's change, or a server ends.
    capabilities: capabilities.tools ? merged(capabilities, { tools: { listChanged: true } }) : capabilities,
    serverInfo: isLone ? await recall.glance(greetings[0]?.serverInfo ?? own) : own,
    instructions: instructions.join('\n\n') || undefined,
  };
}
