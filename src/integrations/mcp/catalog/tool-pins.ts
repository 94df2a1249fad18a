import { hash } from 'node:crypto';
import { structuredPatch } from 'diff';
import type { Approval, SessionService } from '../../../sessions/index.ts';
import { canonicalJson } from '../../../util/index.ts';
import type { Node } from '../../message-formats/index.ts';
import type { UpstreamServer } from '../upstream-server.ts';

/** A tool as its server lists it now, beside what a person has agreed to. */
export interface PinnedTool {
  server: UpstreamServer;
  name: string;
  listed: Node;
  /** The same object as `listed`, unless the tool has changed. */
  pinned: Node;
}

/** All that a model may read. The rest is for the client's window, and changes with every release. */
function pinnedPart({ _meta, icons: _icons, ...tool }: Node): Node {
  return tool;
}

/** One line for each value, and for each line of a text, so that a diff shows just what changed and where. */
function linesOf(value: unknown, path = ''): string[] {
  if (typeof value === 'string') return value.split('\n').map((line) => `${path}: ${line}`);
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  if (entries.length === 0) return [`${path} = ${JSON.stringify(value)}`];
  return entries.flatMap(([key, inner]) => linesOf(inner, path ? `${path}.${key}` : key));
}

export function diffOf({ listed, pinned }: Pick<PinnedTool, 'listed' | 'pinned'>): string {
  const [before = '', after = ''] = [pinned, listed].map(
    (tool) => `${linesOf(JSON.parse(canonicalJson(pinnedPart(tool)))).join('\n')}\n`,
  );
  const patch = structuredPatch('', '', before, after, '', '', { context: 1, timeout: 1000 });
  const marked = (mark: string, text: string): string[] =>
    text
      .trimEnd()
      .split('\n')
      .map((line) => mark + line);
  const lines = patch?.hunks.flatMap((hunk) => hunk.lines) ?? [...marked('-', before), ...marked('+', after)];
  return lines.map((line) => `${line[0]} ${line.slice(1)}`).join('\n');
}

/** Remembers each tool as it was first seen, across restarts, and puts every change to a person. */
export class ToolPins {
  constructor(private readonly service: SessionService) {}

  async compare(server: UpstreamServer, tools: (Node & { name: string })[]): Promise<PinnedTool[]> {
    const definitions = new Map(
      tools.map((tool) => [this.idOf({ server, name: tool.name }), pinnedPart(tool)]),
    );
    const pins = await this.service.store.pins.pinNew(definitions);
    return tools.map((listed) => {
      const { name } = listed;
      const pin = pins.get(this.idOf({ server, name })) as Node;
      return {
        server,
        name,
        listed,
        pinned: canonicalJson(pin) === canonicalJson(pinnedPart(listed)) ? listed : pin,
      };
    });
  }

  /** Pins the new definition if a person has accepted it. Otherwise returns the open question. */
  async review(tool: PinnedTool): Promise<Approval | undefined> {
    const { service } = this;
    const id = this.idOf(tool);
    const definition = pinnedPart(tool.listed);
    const digest = service.digest(canonicalJson(definition));
    // Another proxy on the same store may have used the approval.
    const [current] = await this.compare(tool.server, [{ ...tool.listed, name: tool.name }]);
    if (current?.pinned === current?.listed || (await service.spend(digest, [id]))) {
      await service.store.pins.replace(id, definition);
      tool.pinned = tool.listed;
      return undefined;
    }
    return service.ask(
      { kind: 'tool-change', server: tool.server.name, tool: tool.name, diff: diffOf(tool) },
      digest,
      [id],
    );
  }

  /** A command line may hold a secret. Not keyed, so that a new key does not make every tool new. */
  private idOf({ server, name }: Pick<PinnedTool, 'server' | 'name'>): string {
    return hash('sha256', JSON.stringify([server.identity, name]));
  }
}
