import { mergeExactJson } from '../../util/index.ts';
import { type JsonNode, nodeAt } from '../message-formats/index.ts';
import { Listings } from './catalog/listings.ts';
import { type GuardedCallOptions, GuardedCalls } from './guarded-calls.ts';
import { ContentFilter } from './inspection/content-filter.ts';
import { scanErrorForClient, scanForClient } from './inspection/scan.ts';
import { type RequestHandler, type RpcRequest, withParams } from './rpc/connection.ts';
import { RemoteError, RpcError, type RpcErrorKind } from './rpc/errors.ts';
import { NO_CACHING } from './rpc/protocol.ts';
import type { UpstreamServer } from './upstream-server.ts';

/** Asks the servers in turn until one answers. With `onlyAfter`, any other error code ends the search. */
async function firstAnswer(
  servers: UpstreamServer[],
  ask: (server: UpstreamServer) => Promise<JsonNode>,
  onlyAfter?: RpcErrorKind,
): Promise<JsonNode> {
  let failure: RpcError | undefined;
  for (const server of servers) {
    try {
      return await ask(server);
    } catch (error) {
      if (!(error instanceof RemoteError) || (onlyAfter && !error.is(onlyAfter))) throw error;
      failure ??= error;
    }
  }
  throw failure ?? new RpcError('methodNotFound', 'No server offers this.');
}

/** Takes each of the client's requests to the servers that it concerns. */
export function createRequestRouter(servers: UpstreamServer[], options: GuardedCallOptions): RequestHandler {
  const { session, tools, tasks } = options;
  const listings = new Listings(session, servers, tasks);
  const calls = new GuardedCalls(options);
  /** Looking up a tool or a prompt may need a list, and the model then sees that request's error. */
  const filterError = (error: unknown): Promise<never> => new ContentFilter(session).error(error);

  /** Narrows a subscription for one server, which is told only of its own tasks. */
  function subscriptionFor(server: UpstreamServer, request: RpcRequest): RpcRequest {
    const filter = nodeAt(request.params, 'notifications');
    if (!Array.isArray(filter.taskIds)) return request;
    const own = filter.taskIds
      .flatMap((id) => tasks.lookUp(id) ?? [])
      .filter((task) => task.server === server);
    return withParams(request, { notifications: { ...filter, taskIds: own.map(({ taskId }) => taskId) } });
  }

  /** Handles the requests whose answers are for the client itself, and returns undefined for the others. */
  async function forClient(request: RpcRequest): Promise<JsonNode | undefined> {
    const { method, params } = request;
    const forward = (server: UpstreamServer): Promise<JsonNode> => server.request(request);
    switch (method) {
      case 'tools/list':
        return tools.list(request);
      case 'prompts/list':
        return listings.listPrompts(request);
      case 'resources/list':
        return listings.nextPage('resources', request);
      case 'resources/templates/list':
        return listings.nextPage('resourceTemplates', request);
      case 'tasks/list':
        return listings.nextPage('tasks', request);
      case 'resources/subscribe':
      case 'resources/unsubscribe':
        return firstAnswer(listings.serversOf(params.uri), forward);
      case 'logging/setLevel': {
        const logging = servers.filter((server) => server.offers('logging'));
        const answers = await Promise.allSettled(logging.map(forward));
        return answers.find((answer) => answer.status === 'fulfilled')?.value ?? {};
      }
      case 'subscriptions/listen': {
        const listening = servers.filter(({ stateless, problem }) => stateless && !problem);
        await Promise.allSettled(listening.map((server) => server.request(subscriptionFor(server, request))));
        return {};
      }
      case 'completion/complete': {
        const ref = nodeAt(params, 'ref');
        if (ref.type !== 'ref/prompt') return firstAnswer(listings.serversOf(ref.uri), forward);
        const { server, name } = await listings.findPrompt(ref.name);
        return server.request(withParams(request, { ref: { ...ref, name } }));
      }
    }
  }

  async function forModel(request: RpcRequest): Promise<JsonNode> {
    const { method, params } = request;
    switch (method) {
      case 'tools/call':
        return calls.callTool(await tools.find(String(params.name)).catch(filterError), request);
      case 'resources/read':
        return firstAnswer(listings.serversOf(params.uri), (server) =>
          calls.readResource(server, request, listings.isListed(params.uri)),
        );
      case 'prompts/get': {
        const { server, name } = await listings.findPrompt(params.name).catch(filterError);
        return calls.relay(server, withParams(request, { name }));
      }
      case 'tasks/get':
      case 'tasks/cancel':
      case 'tasks/update':
      case 'tasks/result': {
        const task = tasks.lookUp(params.taskId);
        if (!task) throw new RpcError('invalidParams', 'No call through this proxy began that task.');
        return calls.relay(task.server, withParams(request, { taskId: task.taskId }), task.origin);
      }
      default: {
        const working = servers.filter(({ problem }) => !problem);
        return firstAnswer(working, (server) => calls.relay(server, request), 'methodNotFound');
      }
    }
  }

  return async (request) => {
    let result = await forClient(request).catch((error) => scanErrorForClient(session, error));
    // The items of a list are inspected as they are read.
    if (result && !request.method.endsWith('/list')) result = await scanForClient(session, result);
    result ??= await session.keepAliveDuring(() => forModel(request));
    return 'cacheScope' in result ? mergeExactJson(result, NO_CACHING) : result;
  };
}
