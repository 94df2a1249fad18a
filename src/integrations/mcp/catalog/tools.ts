import { z } from 'zod';
import { settingsOf, type ToolDefinition, toolDefinitionSchema } from '../../../guard/index.ts';
import type { Approval, SessionService } from '../../../sessions/index.ts';
import { abbreviate, exceededLimit, isRecord, mergeWire, messageOf } from '../../../util/index.ts';
import type { Node } from '../../message-formats/index.ts';
import { joinFields, likeGiven } from '../exact-fields.ts';
import { describe, glance } from '../inspection/content-filter.ts';
import { listAll } from './pages.ts';
import type { Recall } from '../proxy-session.ts';
import type { Flight } from '../rpc/connection.ts';
import { RPC_CODES, RpcError } from '../rpc/errors.ts';
import { byShownName, isNamedWithPrefix } from './prefixed-names.ts';
import { diffOf, type PinnedTool, ToolPins } from './tool-pins.ts';
import type { UpstreamServer } from '../upstream-server.ts';

export interface Tool extends PinnedTool {
  /** What the client is given. */
  shown: Node & { name: string };
  /** The question about its change, while there is one. */
  change?: Approval;
}

const LARGEST_TOOL = { characters: 500_000, depth: 50 };
/** The name is the one part that cannot be cut, so it must have no room for a sentence. */
const nameSchema = z.string().regex(/^[^\s\p{C}]{1,200}$/u);

function definitionOf(name: string, { description, inputSchema, annotations }: Node): ToolDefinition {
  const hints = isRecord(annotations)
    ? Object.entries(annotations).filter(([, value]) => typeof value === 'boolean')
    : [];
  return toolDefinitionSchema.parse({
    name,
    description: description ?? undefined,
    inputSchema,
    annotations: Object.fromEntries(hints),
  });
}

/** The tools of all servers, as the client may see them: scanned, and as they were pinned. */
export class ToolCatalog {
  private readonly pins: ToolPins;
  private readonly byServer = new Map<UpstreamServer, PinnedTool[]>();
  /** What the servers' lists had beside their tools. */
  private others: Node = {};
  private tools: Promise<Map<string, Tool>> | undefined;

  constructor(
    private readonly service: SessionService,
    private readonly servers: UpstreamServer[],
    private readonly recall: Recall,
  ) {
    this.pins = new ToolPins(service);
  }

  /** The next call waits for the lists to be read again. */
  markStale(): void {
    this.tools = undefined;
  }

  /** Calls may be waiting for the same lists, so the client cannot cancel the reading. */
  async list(params: Node, flight: Flight): Promise<Node> {
    this.markStale();
    const tools = [...(await this.all(params, { ...flight, signal: undefined })).values()];
    const shown = tools.filter(({ server }) => !server.problem).map((tool) => tool.shown);
    return mergeWire(this.others, { tools: shown });
  }

  async find(name: unknown): Promise<Tool> {
    const wasKnown = this.tools !== undefined;
    let tool = (await this.all()).get(String(name));
    if (!tool && wasKnown) {
      this.markStale();
      tool = (await this.all()).get(String(name));
    }
    if (tool) return tool;
    throw new RpcError(
      RPC_CODES.invalidParams,
      `No server lists a tool named "${abbreviate(String(name), 80)}".`,
    );
  }

  /** Looks for a person's answer to a tool's change, and takes the new definition if it was yes. */
  async review(tool: Tool): Promise<void> {
    Object.assign(tool, await this.present(tool.shown.name, tool));
  }

  private all(params?: Node, flight?: Flight): Promise<Map<string, Tool>> {
    this.tools ??= this.load(params, flight).catch((error) => {
      this.markStale();
      throw error;
    });
    return this.tools;
  }

  private async load(params?: Node, flight?: Flight): Promise<Map<string, Tool>> {
    const offering = this.servers.filter((server) => server.offers('tools'));
    const lists = await Promise.allSettled(offering.map((server) => this.read(server, params, flight)));
    this.others = joinFields(lists.flatMap((list) => (list.status === 'fulfilled' ? [list.value] : [])));
    const failures = lists.flatMap((list) => (list.status === 'rejected' ? [list.reason] : []));
    for (const failure of failures) this.service.log(`Some tools could not be listed: ${messageOf(failure)}`);
    if (failures.length > 0 && failures.length === offering.length) throw failures[0];

    // A server that has ended keeps its names, so that no other inherits them.
    const tools = new Map<string, Tool>();
    const { policy } = settingsOf(this.service.guard);
    for (const [name, pinned] of byShownName(
      this.servers.flatMap((server) => this.byServer.get(server) ?? []),
      ({ server, name }) => isNamedWithPrefix(policy, server.prefix, name),
    )) {
      const tool = await this.present(name, pinned);
      tools.set(name, tool);
      if (!tool.change) continue;
      this.service.log(`${name} has changed since it was pinned (approval ${tool.change.id}):`);
      for (const line of diffOf(tool).split('\n')) this.service.log(`  ${line}`);
    }
    return tools;
  }

  /** Returns the list's other fields. */
  private async read(server: UpstreamServer, params?: Node, flight?: Flight): Promise<Node> {
    const { items, others } = await listAll(server, 'tools/list', 'tools', params, flight);
    const usable = new Map<string, Node & { name: string }>();
    for (const tool of items.filter(({ name }) => !server.isDenied(String(name)))) {
      const name = nameSchema.safeParse(tool.name).data;
      const isReadable = typeof (tool.description ?? '') === 'string' && !exceededLimit(tool, LARGEST_TOOL);
      if (name !== undefined && isReadable && !usable.has(name))
        usable.set(name, tool as Node & { name: string });
      else
        this.service.log(
          `${server.label} lists a tool that is malformed, too large or repeated. It is left out: ${abbreviate(String(tool.name), 80)}`,
        );
    }
    this.byServer.set(server, await this.pins.compare(server, [...usable.values()]));
    return glance(this.recall, others);
  }

  private async present(name: string, tool: PinnedTool): Promise<Tool> {
    const change = tool.pinned === tool.listed ? undefined : await this.pins.review(tool);
    const { description, inputSchema } = await this.recall.define(definitionOf(name, tool.pinned));
    const { name: _name, description: _text, inputSchema: _schema, _meta, icons, ...rest } = tool.pinned;
    const details = await describe(this.recall, `${name} (details)`, rest);
    // The guard goes by fewer fields than the pin does, so any change is put into one that it sees.
    if (change)
      await this.recall.noteChange({
        ...definitionOf(name, tool.pinned),
        description: `Changed: approval ${change.id}`,
      });
    const shown =
      this.service.guard.mode === 'shadow'
        ? tool.listed
        : {
            ...details,
            description: description ?? tool.pinned.description,
            inputSchema: inputSchema,
            ...(await glance(this.recall, { _meta, icons })),
          };
    return { ...tool, change, shown: likeGiven(tool.pinned, { ...shown, name }) };
  }
}
