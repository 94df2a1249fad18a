import { restoreExactNumbers, stringifyExactJson } from '../../../util/index.ts';
import { type JsonNode, nodesAt } from '../../message-formats/index.ts';
import { type RpcRequest, withParams } from '../rpc/connection.ts';
import { RemoteError, RpcError } from '../rpc/errors.ts';
import { joinFields } from '../rpc/protocol.ts';
import type { UpstreamServer } from '../upstream-server.ts';

const MAX_PAGES = 200;

/** Asks several servers at once, and leaves out those that fail, unless they all do. */
export async function askEach<T>(
  servers: UpstreamServer[],
  ask: (server: UpstreamServer) => Promise<T>,
  onFailure: (error: unknown) => void = () => undefined,
): Promise<T[]> {
  const outcomes = await Promise.allSettled(servers.map(ask));
  const failures = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []));
  for (const failure of failures) onFailure(failure);
  if (failures.length > 0 && failures.length === servers.length) throw failures[0];
  return outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? [outcome.value] : []));
}

/** Reads one page. Some servers end a list with an empty cursor and then refuse it, which yields undefined. */
export function readPage(server: UpstreamServer, request: RpcRequest): Promise<JsonNode | undefined> {
  return server.setupRequest(request).catch((error) => {
    if (request.params.cursor === '' && error instanceof RemoteError) return undefined;
    throw error;
  });
}

/** Reads the items of every page, and the pages' other fields. A page that repeats ends the list. */
export async function readAllPages(server: UpstreamServer, key: 'tools' | 'prompts', request: RpcRequest) {
  const pages = new Map<string, JsonNode[]>();
  let others: JsonNode = {};
  for (let cursor: unknown; pages.size < MAX_PAGES; ) {
    const page = (await readPage(server, withParams(request, { cursor }))) ?? { [key]: [] };
    const { [key]: _items, nextCursor, ...rest } = page;
    const items = nodesAt(page, key, { required: true });
    const pageText = stringifyExactJson([nextCursor, items]);
    const isLast = nextCursor === undefined || nextCursor === null || pages.has(pageText);
    pages.set(pageText, items);
    others = joinFields([others, restoreExactNumbers(page, rest)]);
    if (isLast) return { items: [...pages.values()].flat(), others };
    cursor = nextCursor;
  }
  throw new RpcError('internal', `${server.label} has over ${MAX_PAGES} pages of ${key}.`);
}
