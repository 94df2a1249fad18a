import manifest from '../../../../package.json' with { type: 'json' };
import { isRecord, LongInteger } from '../../../util/index.ts';
import type { Node } from '../../message-formats/index.ts';
import { joinFields } from '../exact-fields.ts';
import { describe, glance } from '../inspection/content-filter.ts';
import type { Recall } from '../proxy-session.ts';
import type { UpstreamServer } from '../upstream-server.ts';

/** What any of them can do. */
function merged(first: unknown, second: unknown): unknown {
  if (!isRecord(first) || !isRecord(second) || first instanceof LongInteger)
    return first || (second ?? first);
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
  const instructions: string[] = [];
  let capabilities: Node = {};
  let others: Node = {};
  for (const { name, greeting } of servers) {
    const {
      protocolVersion: _version,
      serverInfo: _info,
      capabilities: own,
      instructions: text,
      ...rest
    } = greeting;
    capabilities = merged(capabilities, await glance(recall, own as Node)) as Node;
    others = joinFields([others, await describe(recall, `${name} (greeting)`, rest)]);
    if (typeof text !== 'string' || text === '') continue;
    const shown = await recall.describe(`${name} (instructions)`, text);
    instructions.push(isLone ? shown : `## ${name}\n\n${shown}`);
  }
  const serverInfo = (isLone && greetings[0]?.serverInfo) || { name: 'mantlet', version: manifest.version };
  return {
    ...others,
    ...(await glance(recall, {
      protocolVersion: greetings
        .map(({ protocolVersion }) => String(protocolVersion))
        .sort()
        .at(-1),
      serverInfo,
    })),
    // The list changes when a person accepts a tool's change, or a server ends.
    capabilities: capabilities.tools ? merged(capabilities, { tools: { listChanged: true } }) : capabilities,
    instructions: instructions.join('\n\n') || undefined,
  };
}
