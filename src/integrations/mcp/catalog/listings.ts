import { distinct, isRecord, mergeWire, parseWire, sha256, stringifyWire } from '../../../util/index.ts';
import { type Node, nodesAt } from '../../message-formats/index.ts';
import { joinFields, likeGiven } from '../exact-fields.ts';
import { describe, glance, Inspector } from '../inspection/content-filter.ts';
import { listAll, listPage } from './pages.ts';
import type { Recall } from '../proxy-session.ts';
import type { Flight } from '../rpc/connection.ts';
import { RPC_CODES, RpcError } from '../rpc/errors.ts';
import type { ServerMessages } from '../inspection/server-messages.ts';
import { byShownName } from './prefixed-names.ts';
import type { Tasks } from './tasks.ts';
import type { UpstreamServer } from '../upstream-server.ts';

interface Prompt {
  server: UpstreamServer;
  name: string;
  listed: Node;
}

/** The lists that are paged: what a server must offer, and the key of the items. */
const PAGED = new Map([
  ['resources/list', { capability: 'resources', key: 'resources' }],
  ['resources/templates/list', { capability: 'resources', key: 'resourceTemplates' }],
  ['tasks/list', { capability: 'tasks', key: 'tasks' }],
]);

export function isPagedList(method: string): boolean {
  return PAGED.has(method);
}

/** Asks several servers, and does without those that fail, unless they all do. */
async function fromEach<T>(
  servers: UpstreamServer[],
  ask: (server: UpstreamServer) => Promise<T>,
): Promise<T[]> {
  const outcomes = await Promise.allSettled(servers.map(ask));
  const [first] = outcomes;
  if (first?.status === 'rejected' && outcomes.every(({ status }) => status === 'rejected'))
    throw first.reason;
  return outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? [outcome.value] : []));
}

/** The servers' resources and prompts as one list each, and which server has which. */
export class Listings {
  private readonly resources = new Map<string, UpstreamServer>();
  private readonly templates = new Map<string, UpstreamServer>();
  /** The digests of the first and the latest page of each list of each server. */
  private readonly firstPages = new Map<string, string>();
  private readonly lastPages = new Map<string, string>();
  private prompts = new Map<string, Prompt>();

  constructor(
    private readonly servers: UpstreamServer[],
    private readonly recall: Recall,
    private readonly taskParts: { tasks: Tasks; messages: ServerMessages },
  ) {}

  /** One page from each server that has more. */
  async page(method: string, { cursor, ...params }: Node, flight: Flight): Promise<Node> {
    const { capability = '', key = '' } = PAGED.get(method) ?? {};
    const cursors = this.cursorsIn(cursor);
    const asked = this.offering(capability).filter(({ name }) => cursors?.has(name) ?? true);
    const pages = await fromEach(asked, async (server) => ({
      name: server.name,
      ...(await this.pageOf(server, { method, key, cursor: cursors?.get(server.name) }, params, flight)),
    }));
    const unfinished = pages.filter(({ next }) => next !== undefined);
    const joined = stringifyWire(Object.fromEntries(unfinished.map(({ name, next }) => [name, next])));
    return mergeWire(joinFields(pages.map(({ others }) => others)), {
      [key]: pages.flatMap(({ items }) => items),
      nextCursor: this.servers.length > 1 && unfinished.length > 0 ? joined : unfinished[0]?.next,
    });
  }

  async listPrompts(params: Node, flight: Flight): Promise<Node> {
    const lists = await fromEach(this.offering('prompts'), async (server) => {
      const { items, others } = await listAll(server, 'prompts/list', 'prompts', params, flight);
      const shown = await this.show(`${server.name} (prompts)`, items);
      return {
        prompts: shown.map((listed) => ({ server, name: String(listed.name), listed })),
        others: await glance(this.recall, others),
      };
    });
    this.prompts = byShownName(lists.flatMap(({ prompts }) => prompts));
    const prompts = [...this.prompts].map(([name, { listed }]) => mergeWire(listed, { name }));
    return mergeWire(joinFields(lists.map(({ others }) => others)), { prompts });
  }

  async findPrompt(name: unknown): Promise<Prompt> {
    if (!this.prompts.has(String(name))) await this.listPrompts({}, {});
    const prompt = this.prompts.get(String(name));
    if (prompt) return prompt;
    throw new RpcError(RPC_CODES.invalidParams, 'No server lists that prompt.');
  }

  isListed(uri: unknown): boolean {
    return this.resources.has(String(uri));
  }

  /** The servers that may have a resource, or a template: the one that listed it, or else all, the likeliest first. */
  serversOf(uri: unknown): UpstreamServer[] {
    const text = String(uri);
    const owner = this.resources.get(text) ?? this.templates.get(text);
    if (owner) return [owner];
    const matching = [...this.templates].filter(([template]) =>
      text.startsWith(template.split('{')[0] ?? ''),
    );
    return distinct([...matching.map(([, server]) => server), ...this.offering('resources')]);
  }

  /** The cursor for each server that has more. With several servers, the proxy's cursor holds theirs. */
  private cursorsIn(cursor: unknown): Map<string, unknown> | undefined {
    const [lone, other] = this.servers;
    if (cursor === undefined || cursor === null) return undefined;
    if (lone && !other) return new Map([[lone.name, cursor]]);
    const cursors = parseWire(String(cursor));
    if (isRecord(cursors)) return new Map(Object.entries(cursors));
    throw new RpcError(RPC_CODES.invalidParams, 'That cursor did not come from this proxy.');
  }

  private async pageOf(
    server: UpstreamServer,
    { method, key, cursor }: { method: string; key: string; cursor: unknown },
    params: Node,
    flight: Flight,
  ): Promise<{ items: Node[]; next: unknown; others: Node }> {
    const page = await listPage(server, method, key, { ...params, cursor }, flight);
    const { [key]: _items, ...rest } = page;
    const items = nodesAt(page, key);
    // A client would not notice one server's page repeat, among those of others.
    const [list, mark] = [`${method} ${server.name}`, sha256(stringifyWire([page.nextCursor, items]))];
    if (cursor === undefined) this.firstPages.set(list, mark);
    const isStuck = cursor === page.nextCursor && this.lastPages.get(list) === mark;
    const hasBegunAgain = this.firstPages.get(list) === mark;
    if (cursor !== undefined && (isStuck || hasBegunAgain)) return { items: [], next: undefined, others: {} };
    this.lastPages.set(list, mark);

    for (const { uri, uriTemplate } of items) {
      if (typeof uri === 'string' && !this.resources.has(uri)) this.resources.set(uri, server);
      if (typeof uriTemplate === 'string') this.templates.set(uriTemplate, server);
    }
    const name = `${server.name} (${key}${cursor === undefined ? '' : `, page ${mark.slice(0, 8)}`})`;
    const shown = key === 'tasks' ? await this.showTasks(server, items) : await this.show(name, items);
    const { nextCursor, ...others } = await glance(this.recall, rest);
    return { items: shown, next: nextCursor ?? undefined, others: likeGiven(page, others) };
  }

  private async show(name: string, items: Node[]): Promise<Node[]> {
    return nodesAt(await describe(this.recall, name, { items }), 'items');
  }

  private async showTasks(server: UpstreamServer, items: Node[]): Promise<Node[]> {
    const { tasks, messages } = this.taskParts;
    const shown: Node[] = [];
    for (const item of items) {
      const inspector = new Inspector(this.recall, tasks.originOf(server, item.taskId));
      shown.push(tasks.note(server, await messages.result('tasks/list', item, inspector, server.name)));
    }
    return shown;
  }

  private offering(capability: string): UpstreamServer[] {
    return this.servers.filter((server) => server.offers(capability));
  }
}
