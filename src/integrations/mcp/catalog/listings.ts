import {
  distinct,
  isRecord,
  mergeExactJson,
  parseExactJson,
  restoreExactNumbers,
  sha256,
  stringifyExactJson,
} from '../../../util/index.ts';
import { type JsonNode, nodesAt } from '../../message-formats/index.ts';
import { ContentFilter } from '../inspection/content-filter.ts';
import { scanDescription, scanForClient } from '../inspection/scan.ts';
import { inspectResult } from '../inspection/server-messages.ts';
import type { ProxySession } from '../proxy-session.ts';
import { type RpcRequest, withParams } from '../rpc/connection.ts';
import { RpcError } from '../rpc/errors.ts';
import { joinFields } from '../rpc/protocol.ts';
import type { UpstreamServer } from '../upstream-server.ts';
import { askEach, readAllPages, readPage } from './pages.ts';
import { byShownName } from './prefixed-names.ts';
import type { TaskRegistry } from './tasks.ts';

/** The lists that reach the client page by page, by the key of their items. */
type PagedList = 'resources' | 'resourceTemplates' | 'tasks';

/** Merges the servers' lists of resources, prompts and tasks, and remembers which server has which item. */
export class Listings {
  private readonly resources = new Map<string, UpstreamServer>();
  private readonly templates = new Map<string, UpstreamServer>();
  /** The digests of the first and the latest page, for each list of each server. */
  private readonly firstPages = new Map<string, string>();
  private readonly lastPages = new Map<string, string>();
  private prompts = new Map<string, { server: UpstreamServer; name: string; listed: JsonNode }>();

  constructor(
    private readonly session: ProxySession,
    private readonly servers: UpstreamServer[],
    private readonly tasks: TaskRegistry,
  ) {}

  /** Joins one page from each server that has more. */
  async nextPage(key: PagedList, request: RpcRequest): Promise<JsonNode> {
    const cursors = this.parseCursor(request.params.cursor);
    const offering = this.offering(key === 'tasks' ? 'tasks' : 'resources');
    const pages = await askEach(
      offering.filter(({ name }) => cursors?.has(name) ?? true),
      (server) => this.pageOf(server, key, withParams(request, { cursor: cursors?.get(server.name) })),
    );
    const unfinished = pages.filter(({ next }) => next !== undefined);
    const joined = stringifyExactJson(
      Object.fromEntries(unfinished.map(({ server, next }) => [server.name, next])),
    );
    return mergeExactJson(joinFields(pages.map(({ others }) => others)), {
      [key]: pages.flatMap(({ items }) => items),
      nextCursor: this.servers.length > 1 && unfinished.length > 0 ? joined : unfinished[0]?.next,
    });
  }

  async listPrompts(request: RpcRequest): Promise<JsonNode> {
    const lists = await askEach(this.offering('prompts'), async (server) => {
      const { items, others } = await readAllPages(server, 'prompts', request);
      const shown = await this.scanItems(`${server.name} (prompts)`, items);
      const prompts = shown.map((listed) => ({ server, name: String(listed.name), listed }));
      return { prompts, others: await scanForClient(this.session, others) };
    });
    this.prompts = byShownName(lists.flatMap(({ prompts }) => prompts));
    const prompts = [...this.prompts].map(([name, { listed }]) => mergeExactJson(listed, { name }));
    return mergeExactJson(joinFields(lists.map(({ others }) => others)), { prompts });
  }

  async findPrompt(name: unknown): Promise<{ server: UpstreamServer; name: string }> {
    if (!this.prompts.has(String(name))) await this.listPrompts({ method: 'prompts/list', params: {} });
    const prompt = this.prompts.get(String(name));
    if (prompt) return prompt;
    throw new RpcError('invalidParams', 'No server lists that prompt.');
  }

  isListed(uri: unknown): boolean {
    return this.resources.has(String(uri));
  }

  /** The servers that may have a resource or template: the one that listed it, or else all, the likeliest first. */
  serversOf(uri: unknown): UpstreamServer[] {
    const text = String(uri);
    const owner = this.resources.get(text) ?? this.templates.get(text);
    if (owner) return [owner];
    const fits = (template: string): boolean => text.startsWith(template.split('{')[0] ?? '');
    const matching = [...this.templates].filter(([template]) => fits(template));
    return distinct([...matching.map(([, server]) => server), ...this.offering('resources')]);
  }

  /** Returns the cursor of each server that has more. With several servers, the proxy's cursor holds theirs. */
  private parseCursor(cursor: unknown): Map<string, unknown> | undefined {
    if (cursor === undefined || cursor === null) return undefined;
    if (this.servers.length === 1) return new Map(this.servers.map(({ name }) => [name, cursor]));
    const cursors = parseExactJson(String(cursor));
    if (isRecord(cursors)) return new Map(Object.entries(cursors));
    throw new RpcError('invalidParams', 'That cursor did not come from this proxy.');
  }

  private async pageOf(server: UpstreamServer, key: PagedList, request: RpcRequest) {
    const { cursor } = request.params;
    const page = (await readPage(server, request)) ?? {};
    const { [key]: _items, ...rest } = page;
    const items = nodesAt(page, key);
    // A client would not notice that one server's page repeats among the pages of others.
    const list = `${key} ${server.name}`;
    const digest = sha256(stringifyExactJson([page.nextCursor, items]));
    if (cursor === undefined) this.firstPages.set(list, digest);
    const isStuck = cursor === page.nextCursor && this.lastPages.get(list) === digest;
    const hasRestarted = this.firstPages.get(list) === digest;
    if (cursor !== undefined && (isStuck || hasRestarted)) return { server, items: [], others: {} };
    this.lastPages.set(list, digest);

    for (const { uri, uriTemplate } of items) {
      if (typeof uri === 'string' && !this.resources.has(uri)) this.resources.set(uri, server);
      if (typeof uriTemplate === 'string') this.templates.set(uriTemplate, server);
    }
    const name = `${server.name} (${key}${cursor === undefined ? '' : `, page ${digest.slice(0, 8)}`})`;
    const shown =
      key === 'tasks' ? await this.inspectTasks(server, items) : await this.scanItems(name, items);
    const { nextCursor, ...others } = await scanForClient(this.session, rest);
    return { server, items: shown, next: nextCursor ?? undefined, others: restoreExactNumbers(page, others) };
  }

  private async scanItems(name: string, items: JsonNode[]): Promise<JsonNode[]> {
    return nodesAt(await scanDescription(this.session, name, { items }), 'items');
  }

  private async inspectTasks(server: UpstreamServer, tasks: JsonNode[]): Promise<JsonNode[]> {
    const shown: JsonNode[] = [];
    for (const task of tasks) {
      const filter = new ContentFilter(this.session, this.tasks.originOf(server, task.taskId));
      shown.push(this.tasks.record(server, await inspectResult(filter, 'tasks/list', task, server.name)));
    }
    return shown;
  }

  private offering(capability: string): UpstreamServer[] {
    return this.servers.filter((server) => server.offers(capability));
  }
}
