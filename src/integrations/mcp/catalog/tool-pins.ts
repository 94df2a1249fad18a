// Each tool is stored as it was first seen, across restarts, and a person must approve any change to it.
import { hash } from 'node:crypto';
import type { Approval, SessionService } from '../../../sessions/index.ts';
import { canonicalJson } from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import type { UpstreamServer } from '../upstream-server.ts';

export interface PinnedTool {
  server: UpstreamServer;
  name: string;
  /** The definition that the server lists now. */
  listed: JsonNode;
  /** The accepted definition. It is the same object as `listed`, unless the tool has changed. */
  pinned: JsonNode;
}

/** Keeps all that a model may read. The rest is for the client's display, and changes with every release. */
const pinnedPart = ({ _meta, icons: _icons, ...tool }: JsonNode): JsonNode => tool;

/** The id is hashed because a command line may hold a secret, and not keyed so that it survives a change of key. */
const pinIdOf = ({ config }: UpstreamServer, tool: string): string =>
  hash('sha256', JSON.stringify([config.identity ?? config.name, tool]));

/** Writes one line for each value, and for each line of a text, so that a diff shows just what changed and where. */
function linesOf(value: unknown, path = ''): string[] {
  if (typeof value === 'string') return value.split('\n').map((line) => `${path}: ${line}`);
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  if (entries.length === 0) return [`${path} = ${JSON.stringify(value)}`];
  return entries.flatMap(([key, inner]) => linesOf(inner, path ? `${path}.${key}` : key));
}

export async function toolDiff({ listed, pinned }: PinnedTool): Promise<string[]> {
  const { structuredPatch } = await import('diff');
  const [before = [], after = []] = [pinned, listed].map((tool) =>
    linesOf(JSON.parse(canonicalJson(pinnedPart(tool)))),
  );
  const options = { context: 1, timeout: 1000 };
  const patch = structuredPatch('', '', `${before.join('\n')}\n`, `${after.join('\n')}\n`, '', '', options);
  if (!patch) return [...before.map((line) => `- ${line}`), ...after.map((line) => `+ ${line}`)];
  return patch.hunks.flatMap((hunk) => hunk.lines).map((line) => `${line[0]} ${line.slice(1)}`);
}

/** Pins the tools that are new, and returns each tool beside its pin. */
export async function pinTools(
  service: SessionService,
  server: UpstreamServer,
  tools: JsonNode[],
): Promise<PinnedTool[]> {
  const definitions = tools.map((tool) => [pinIdOf(server, String(tool.name)), pinnedPart(tool)] as const);
  const pins = await service.pins.pinNew(new Map(definitions));
  return tools.map((listed) => {
    const name = String(listed.name);
    const pin = pins.get(pinIdOf(server, name)) as JsonNode;
    const isUnchanged = canonicalJson(pin) === canonicalJson(pinnedPart(listed));
    return { server, name, listed, pinned: isUnchanged ? listed : pin };
  });
}

/** Pins a changed tool if a person has accepted the change. Otherwise returns the request for approval. */
export async function reviewChange(service: SessionService, tool: PinnedTool): Promise<Approval | undefined> {
  const { server, name, listed } = tool;
  const id = pinIdOf(server, name);
  const digest = service.digest(canonicalJson(pinnedPart(listed)));
  // Another proxy on the same store may have used the approval.
  const [current] = await pinTools(service, server, [listed]);
  if (current?.pinned === listed || (await service.approvals.spend(digest, [id]))) {
    await service.pins.replace(id, pinnedPart(listed));
    tool.pinned = listed;
    return undefined;
  }
  const diff = (await toolDiff(tool)).join('\n');
  return service.approvals.request(
    { kind: 'tool-change', server: server.name, tool: name, diff },
    { digest, subjects: [id] },
  );
}
