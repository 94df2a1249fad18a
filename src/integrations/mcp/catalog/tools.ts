import { settingsOf, type ToolDefinition, toolDefinitionSchema } from '../../../guard/index.ts';
import type { Approval } from '../../../sessions/index.ts';
import {
  abbreviate,
  exceededLimit,
  mergeExactJson,
  messageOf,
  recordOrEmpty,
  restoreExactNumbers,
} from '../../../util/index.ts';
import type { JsonNode } from '../../message-formats/index.ts';
import { scanDescription, scanForClient } from '../inspection/scan.ts';
import type { ProxySession } from '../proxy-session.ts';
import type { RpcRequest } from '../rpc/connection.ts';
import { RpcError } from '../rpc/errors.ts';
import { joinFields } from '../rpc/protocol.ts';
import type { UpstreamServer } from '../upstream-server.ts';
import { askEach, readAllPages } from './pages.ts';
import { byShownName, isNamedWithPrefix } from './prefixed-names.ts';
import { type PinnedTool, pinTools, reviewChange, toolDiff } from './tool-pins.ts';

export interface CatalogTool extends PinnedTool {
  /** The definition that the client gets. */
  shown: JsonNode & { name: string };
  /** The request to approve a change to the tool, while it is not accepted. */
  change?: Approval;
}

const TOOL_LIMITS = { characters: 500_000, depth: 50 };
/** The guard cannot cut text from a name, so a name must have no room for a sentence. */
const TOOL_NAME = /^[^\s\p{C}]{1,200}$/u;

function isWellFormed(tool: JsonNode): boolean {
  const hasName = typeof tool.name === 'string' && TOOL_NAME.test(tool.name);
  return hasName && typeof (tool.description ?? '') === 'string' && !exceededLimit(tool, TOOL_LIMITS);
}

function definitionOf(name: string, { description, inputSchema, annotations }: JsonNode): ToolDefinition {
  const hints = Object.entries(recordOrEmpty(annotations));
  return toolDefinitionSchema.parse({
    name,
    description: description ?? undefined,
    inputSchema,
    annotations: Object.fromEntries(hints.filter(([, value]) => typeof value === 'boolean')),
  });
}

/** The tools of all servers as the client may see them: scanned, and as they were pinned. */
export class ToolCatalog {
  private readonly byServer = new Map<UpstreamServer, PinnedTool[]>();
  /** The fields of the servers' lists other than `tools`. */
  private others: JsonNode = {};
  private tools: Promise<Map<string, CatalogTool>> | undefined;

  constructor(
    private readonly session: ProxySession,
    private readonly servers: UpstreamServer[],
  ) {}

  /** Makes the next call wait until the lists are read again. */
  markStale(): void {
    this.tools = undefined;
  }

  /** Calls may be waiting for the same lists, so the client cannot cancel this. */
  async list(request: RpcRequest): Promise<JsonNode> {
    this.markStale();
    const tools = [...(await this.all({ ...request, signal: undefined })).values()];
    const shown = tools.filter(({ server }) => !server.problem).map((tool) => tool.shown);
    return mergeExactJson(this.others, { tools: shown });
  }

  async find(name: string): Promise<CatalogTool> {
    if (this.tools && !(await this.tools).has(name)) this.markStale();
    const tool = (await this.all({ method: 'tools/list', params: {} })).get(name);
    if (tool) return tool;
    throw new RpcError('invalidParams', `No server lists a tool named "${abbreviate(name, 80)}".`);
  }

  /** Takes a changed tool's new definition, if a person has accepted it by now. */
  async refresh(tool: CatalogTool): Promise<void> {
    Object.assign(tool, await this.register(tool.shown.name, tool));
  }

  private all(request: RpcRequest): Promise<Map<string, CatalogTool>> {
    this.tools ??= this.load(request).catch((error) => {
      this.markStale();
      throw error;
    });
    return this.tools;
  }

  private async load(request: RpcRequest): Promise<Map<string, CatalogTool>> {
    const { guard, log } = this.session.service;
    const others = await askEach(
      this.servers.filter((server) => server.offers('tools')),
      (server) => this.loadServer(server, request),
      (error) => log(`Some tools could not be listed: ${messageOf(error)}`),
    );
    this.others = joinFields(others);

    // A server that has ended keeps its names, so that no other server inherits them.
    const { policy } = settingsOf(guard);
    const named = byShownName(
      this.servers.flatMap((server) => this.byServer.get(server) ?? []),
      ({ server, name }) => isNamedWithPrefix(policy, server.prefix, name),
    );
    const tools = new Map<string, CatalogTool>();
    for (const [name, pinned] of named) {
      const tool = await this.register(name, pinned);
      tools.set(name, tool);
      if (!tool.change) continue;
      log(`${name} has changed since it was pinned (approval ${tool.change.id}):`);
      for (const line of await toolDiff(tool)) log(`  ${line}`);
    }
    return tools;
  }

  /** Reads and pins one server's tools, and returns the list's other fields. */
  private async loadServer(server: UpstreamServer, request: RpcRequest): Promise<JsonNode> {
    const { service } = this.session;
    const { items, others } = await readAllPages(server, 'tools', request);
    const usable = new Map<unknown, JsonNode>();
    const problem = `${server.label} lists a malformed, oversized or repeated tool, which is left out`;
    for (const tool of items.filter(({ name }) => !server.config.isToolDenied?.(String(name)))) {
      if (isWellFormed(tool) && !usable.has(tool.name)) usable.set(tool.name, tool);
      else service.log(`${problem}: ${abbreviate(String(tool.name), 80)}`);
    }
    this.byServer.set(server, await pinTools(service, server, [...usable.values()]));
    return scanForClient(this.session, others);
  }

  private async register(name: string, tool: PinnedTool): Promise<CatalogTool> {
    const { session } = this;
    const change = tool.pinned === tool.listed ? undefined : await reviewChange(session.service, tool);
    const definition = definitionOf(name, tool.pinned);
    const { description = tool.pinned.description, inputSchema } = await session.registerTool(definition);
    const { name: _name, description: _text, inputSchema: _schema, _meta, icons, ...rest } = tool.pinned;
    const details = await scanDescription(session, `${name} (details)`, rest);
    // The guard compares fewer fields than the pin does, so any change is reported in one that it compares.
    if (change)
      await session.registerChange({ ...definition, description: `Changed: approval ${change.id}` });
    const shown =
      session.service.guard.mode === 'shadow'
        ? tool.listed
        : { ...details, description, inputSchema, ...(await scanForClient(session, { _meta, icons })) };
    return { ...tool, change, shown: restoreExactNumbers(tool.pinned, { ...shown, name }) };
  }
}
