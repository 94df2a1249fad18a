import { distinct } from '../../core/collections.ts';
import { isRecord, parseJson } from '../../core/json.ts';
import { type Node, nodesAt } from '../wire-node.ts';
import type { Recall } from './recall.ts';
import { RPC_CODES, RpcError } from './rpc/rpc-error.ts';
import { byShownName } from './shared-names.ts';
import type { UpstreamServer } from './upstream-server.ts';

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
  private prompts = new Map<string, Prompt>();

  constructor(
    private readonly servers: UpstreamServer[],
    private readonly recall: Recall,
  ) {}

  /** One page from each server that has more. The proxy's cursor holds theirs. */
  async page(method: string, { cursor }: Node): Promise<Node> {
    const { capability = '', key = '' } = PAGED.get(method) ?? {};
    const parsed = cursor ? parseJson(String(cursor)) : undefined;
    const cursors = parsed?.ok && isRecord(parsed.value) ? new Map(Object.entries(parsed.value)) : undefined;
    if (parsed && !cursors)
      throw new RpcError(RPC_CODES.invalidParams, 'That cursor did not come from this proxy.');

    const asked = this.offering(capability).filter(({ name }) => cursors?.has(name) ?? true);
    const pages = await fromEach(asked, async (server) => {
      const own = cursors?.get(server.name);
      const page = await server.setUp(method, own === undefined ? {} : { cursor: own });
      const items = nodesAt(page, key);
      for (const { uri, uriTemplate } of items) {
        if (typeof uri === 'string' && !this.resources.has(uri)) this.resources.set(uri, server);
        if (typeof uriTemplate === 'string') this.templates.set(uriTemplate, server);
      }
      const shown = await this.recall.describe(
        `${server.name} (${key}${own ? `, from ${String(own).slice(0, 100)}` : ''})`,
        items,
      );
      return {
        shown: nodesAt({ shown }, 'shown'),
        next: page.nextCursor ? [[server.name, page.nextCursor]] : [],
      };
    });
    const next = pages.flatMap((page) => page.next);
    return {
      [key]: pages.flatMap(({ shown }) => shown),
      ...(next.length > 0 && { nextCursor: JSON.stringify(Object.fromEntries(next)) }),
    };
  }

  async listPrompts(): Promise<Node[]> {
    const lists = await fromEach(this.offering('prompts'), async (server) => {
      const shown = await this.recall.describe(
        `${server.name} (prompts)`,
        await server.listAll('prompts/list', 'prompts'),
      );
      return nodesAt({ shown }, 'shown').map((listed) => ({ server, name: String(listed.name), listed }));
    });
    this.prompts = byShownName(lists.flat());
    return [...this.prompts].map(([name, { listed }]) => ({ ...listed, name }));
  }

  async findPrompt(name: unknown): Promise<Prompt> {
    if (!this.prompts.has(String(name))) await this.listPrompts();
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

  private offering(capability: string): UpstreamServer[] {
    return this.servers.filter((server) => server.offers(capability));
  }
}
