import { mergeWire } from '../../util/index.ts';
import { type Node, nodeAt } from '../message-formats/index.ts';
import type { GuardedCalls } from './guarded-calls.ts';
import { glance, glanceAtError } from './inspection/content-filter.ts';
import { isPagedList, type Listings } from './catalog/listings.ts';
import type { Recall } from './proxy-session.ts';
import type { Flight } from './rpc/connection.ts';
import { RemoteError, RPC_CODES, RpcError } from './rpc/errors.ts';
import type { Tasks } from './catalog/tasks.ts';
import type { ToolCatalog } from './catalog/tools.ts';
import type { UpstreamServer } from './upstream-server.ts';

interface Parts {
  servers: UpstreamServer[];
  recall: Recall;
  catalog: ToolCatalog;
  listings: Listings;
  calls: GuardedCalls;
  tasks: Tasks;
}

/** Asks one server after another, for as long as their errors `mayMean` that it is another's business. */
async function firstAnswer(
  servers: UpstreamServer[],
  ask: (server: UpstreamServer) => Promise<Node>,
  mayMean: (error: RemoteError) => boolean = () => true,
): Promise<Node> {
  let failure: RpcError | undefined;
  for (const server of servers) {
    try {
      return await ask(server);
    } catch (error) {
      if (!(error instanceof RemoteError) || !mayMean(error)) throw error;
      failure ??= error;
    }
  }
  throw failure ?? new RpcError(RPC_CODES.methodNotFound, 'No server offers this.');
}

/** Takes each of the client's requests to the server or servers that it concerns. */
export function createRouter({
  servers,
  recall,
  catalog,
  listings,
  calls,
  tasks,
}: Parts): (method: string, params: Node, flight: Flight) => Promise<Node> {
  /** What a subscription asks of one server, which is told only of its own tasks. */
  function filterFor(server: UpstreamServer, params: Node): Node {
    const filter = nodeAt(params, 'notifications');
    if (!Array.isArray(filter.taskIds)) return filter;
    const found = filter.taskIds.flatMap((id) => tasks.lookUp(id) ?? []);
    return { ...filter, taskIds: found.filter((task) => task.server === server).map(({ taskId }) => taskId) };
  }

  /** Requests whose answers are for the client itself. */
  async function housekeeping(method: string, params: Node, flight: Flight): Promise<Node | undefined> {
    const forward = (server: UpstreamServer, sent = params): Promise<Node> =>
      server.request(method, sent, flight);
    if (isPagedList(method)) return listings.page(method, params, flight);
    switch (method) {
      case 'tools/list':
        return catalog.list(params, flight);
      case 'prompts/list':
        return listings.listPrompts(params, flight);
      case 'resources/subscribe':
      case 'resources/unsubscribe':
        return firstAnswer(listings.serversOf(params.uri), forward);
      case 'logging/setLevel': {
        const answers = await Promise.allSettled(
          servers.filter((server) => server.offers('logging')).map((server) => forward(server)),
        );
        return answers.find((answer) => answer.status === 'fulfilled')?.value ?? {};
      }
      case 'subscriptions/listen':
        await Promise.allSettled(
          servers
            .filter(({ isStateless, problem }) => isStateless && !problem)
            .map((server) => forward(server, { ...params, notifications: filterFor(server, params) })),
        );
        return {};
      case 'completion/complete': {
        const ref = nodeAt(params, 'ref');
        if (ref.type !== 'ref/prompt') return firstAnswer(listings.serversOf(ref.uri), forward);
        const { server, name } = await listings.findPrompt(ref.name);
        return forward(server, { ...params, ref: { ...ref, name } });
      }
      default:
        return undefined;
    }
  }

  async function work(method: string, params: Node, flight: Flight): Promise<Node> {
    switch (method) {
      case 'tools/call':
        return calls.callTool(params, flight);
      case 'resources/read':
        return firstAnswer(listings.serversOf(params.uri), (server) =>
          calls.readResource(server, params, flight, { isListed: listings.isListed(params.uri) }),
        );
      case 'prompts/get': {
        const { server, name } = await listings.findPrompt(params.name).catch(calls.inspectError);
        return calls.relay(server, method, { ...params, name }, flight);
      }
      case 'tasks/get':
      case 'tasks/cancel':
      case 'tasks/update':
      case 'tasks/result':
        return calls.askAboutTask(method, params, flight);
      default:
        return firstAnswer(
          servers.filter(({ problem }) => !problem),
          (server) => calls.relay(server, method, params, flight),
          ({ code }) => code === RPC_CODES.methodNotFound,
        );
    }
  }

  async function answer(method: string, params: Node, flight: Flight): Promise<Node> {
    const result = await housekeeping(method, params, flight).catch((error) => glanceAtError(recall, error));
    if (result) return method.endsWith('/list') ? result : glance(recall, result);
    return recall.during(() => work(method, params, flight));
  }

  return async (method, params, flight) => {
    const result = await answer(method, params, flight);
    // What a client reads from its cache would not taint a new session.
    return 'cacheScope' in result ? mergeWire(result, { ttlMs: 0, cacheScope: 'private' }) : result;
  };
}
