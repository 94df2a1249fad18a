import { mergeExactJson } from '../../util/index.ts';
import { type JsonNode, nodeAt } from '../message-formats/index.ts';
import { Listings } from './catalog/listings.ts';
import { type GuardedCallOptions, GuardedCalls } from './guarded-calls.ts';
import { ContentFilter } from './inspection/content-filter.ts';
import { scanErrorForClient, scanForClient } from './inspection/scan.ts';
import type { RequestContext, RequestHandler } from './rpc/connection.ts';
import { RemoteError, RPC_CODES, RpcError } from './rpc/errors.ts';
import { NO_CACHING } from './rpc/protocol.ts';
import type { UpstreamServer } from './upstream-server.ts';

/** Asks the servers in turn until one answers. With `onlyAfter`, any other error code ends the search. */
async function firstAnswer(
  servers: UpstreamServer[],
  ask: (server: UpstreamServer) => Promise<JsonNode>,
  onlyAfter?: number,
): Promise<JsonNode> {
  let failure: RpcError | undefined;
  for (const server of servers) {
    try {
      return await ask(server);
    } catch (error) {
      if (!(error instanceof RemoteError) || (onlyAfter && error.code !== onlyAfter)) throw error;
      failure ??= error;
    }
  }
  throw failure ?? new RpcError(RPC_CODES.methodNotFound, 'No server offers this.');
}

/** Takes each of the client's requests to the servers that it concerns. */
export function createRequestRouter(servers: UpstreamServer[], options: GuardedCallOptions): RequestHandler {
  const { session, tools, tasks } = options;
  const listings = new Listings(session, servers, tasks);
  const calls = new GuardedCalls(options);
  /** Looking up a tool or a prompt may need a list, and the model then sees that request's error. */
  const filterError = (error: unknown): Promise<never> => new ContentFilter(session).error(error);

  /** Narrows a subscription for one server, which is told only of its own tasks. */
  function subscriptionFor(server: UpstreamServer, params: JsonNode): JsonNode {
    const filter = nodeAt(params, 'notifications');
    if (!Array.isArray(filter.taskIds)) return params;
    const own = filter.taskIds
      .flatMap((id) => tasks.lookUp(id) ?? [])
      .filter((task) => task.server === server);
    return { ...params, notifications: { ...filter, taskIds: own.map(({ taskId }) => taskId) } };
  }

  /** Handles the requests whose answers are for the client itself, and returns undefined for the others. */
  async function forClient(
    method: string,
    params: JsonNode,
    context: RequestContext,
  ): Promise<JsonNode | undefined> {
    const forward = (server: UpstreamServer, sent = params): Promise<JsonNode> =>
      server.request(method, sent, context);
    switch (method) {
      case 'tools/list':
        return tools.list(params, context);
      case 'prompts/list':
        return listings.listPrompts(params, context);
      case 'resources/list':
      case 'resources/templates/list':
      case 'tasks/list':
        return listings.nextPage(method, params, context);
      case 'resources/subscribe':
      case 'resources/unsubscribe':
        return firstAnswer(listings.serversOf(params.uri), forward);
      case 'logging/setLevel': {
        const logging = servers.filter((server) => server.offers('logging'));
        const answers = await Promise.allSettled(logging.map((server) => forward(server)));
        return answers.find((answer) => answer.status === 'fulfilled')?.value ?? {};
      }
      case 'subscriptions/listen': {
        const listening = servers.filter(({ stateless, problem }) => stateless && !problem);
        await Promise.allSettled(listening.map((server) => forward(server, subscriptionFor(server, params))));
        return {};
      }
      case 'completion/complete': {
        const ref = nodeAt(params, 'ref');
        if (ref.type !== 'ref/prompt') return firstAnswer(listings.serversOf(ref.uri), forward);
        const { server, name } = await listings.findPrompt(ref.name);
        return forward(server, { ...params, ref: { ...ref, name } });
      }
    }
  }

  async function forModel(method: string, params: JsonNode, context: RequestContext): Promise<JsonNode> {
    switch (method) {
      case 'tools/call':
        return calls.callTool(await tools.find(String(params.name)).catch(filterError), params, context);
      case 'resources/read':
        return firstAnswer(listings.serversOf(params.uri), (server) =>
          calls.readResource(server, params, context, listings.isListed(params.uri)),
        );
      case 'prompts/get': {
        const { server, name } = await listings.findPrompt(params.name).catch(filterError);
        return calls.relay(server, method, { ...params, name }, context);
      }
      case 'tasks/get':
      case 'tasks/cancel':
      case 'tasks/update':
      case 'tasks/result': {
        const task = tasks.lookUp(params.taskId);
        if (!task) throw new RpcError(RPC_CODES.invalidParams, 'No call through this proxy began that task.');
        return calls.relay(task.server, method, { ...params, taskId: task.taskId }, context, task.origin);
      }
      default: {
        const working = servers.filter(({ problem }) => !problem);
        return firstAnswer(
          working,
          (server) => calls.relay(server, method, params, context),
          RPC_CODES.methodNotFound,
        );
      }
    }
  }

  return async (method, params, context) => {
    let result = await forClient(method, params, context).catch((error) =>
      scanErrorForClient(session, error),
    );
    // The items of a list are inspected as they are read.
    if (result && !method.endsWith('/list')) result = await scanForClient(session, result);
    result ??= await session.keepAliveDuring(() => forModel(method, params, context));
    return 'cacheScope' in result ? mergeExactJson(result, NO_CACHING) : result;
  };
}
