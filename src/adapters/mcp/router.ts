import { type Node, nodeAt } from '../wire-node.ts';
import type { GuardedCalls } from './guarded-calls.ts';
import { isPagedList, type Listings } from './listings.ts';
import type { Recall } from './recall.ts';
import type { Flight } from './rpc/peer.ts';
import { RemoteError, RPC_CODES, RpcError } from './rpc/rpc-error.ts';
import type { ToolCatalog } from './tool-catalog.ts';
import type { UpstreamServer } from './upstream-server.ts';

interface Parts {
  servers: UpstreamServer[];
  recall: Recall;
  catalog: ToolCatalog;
  listings: Listings;
  calls: GuardedCalls;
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
}: Parts): (method: string, params: Node, flight: Flight) => Promise<Node> {
  /** Requests whose answers are for the client itself. */
  async function housekeeping(method: string, params: Node, flight: Flight): Promise<Node | undefined> {
    const forward = (server: UpstreamServer, sent = params): Promise<Node> =>
      server.request(method, sent, flight);
    if (isPagedList(method)) return listings.page(method, params);
    switch (method) {
      case 'tools/list':
        return { tools: await catalog.list() };
      case 'prompts/list':
        return { prompts: await listings.listPrompts() };
      case 'resources/subscribe':
      case 'resources/unsubscribe':
        return firstAnswer(listings.serversOf(params.uri), forward);
      case 'logging/setLevel':
        await Promise.allSettled(
          servers.filter((server) => server.offers('logging')).map((server) => forward(server)),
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
        const { server, name } = await listings.findPrompt(params.name);
        return calls.relay(server, method, { ...params, name }, flight);
      }
      case 'tasks/get':
      case 'tasks/cancel':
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

  async function glanceAt(error: unknown): Promise<never> {
    if (!(error instanceof RemoteError)) throw error;
    throw new RemoteError(
      error.code,
      await recall.glance(error.message),
      error.data && (await recall.glance(error.data)),
    );
  }

  return async (method, params, flight) => {
    const answer = await housekeeping(method, params, flight).catch(glanceAt);
    if (answer) return method.endsWith('/list') ? answer : recall.glance(answer);
    return recall.during(() => work(method, params, flight));
  };
}
