import { stringifyWire } from '../../../util/index.ts';
import { type Node, nodesAt } from '../../message-formats/index.ts';
import { joinFields, likeGiven } from '../exact-fields.ts';
import type { Flight } from '../rpc/connection.ts';
import { RemoteError, RPC_CODES, RpcError } from '../rpc/errors.ts';
import type { UpstreamServer } from '../upstream-server.ts';

const MOST_PAGES = 200;

/** One page of a list. Some servers end a list with an empty cursor, and refuse it when it comes back. */
export async function listPage(
  server: UpstreamServer,
  method: string,
  key: string,
  params: Node,
  flight?: Flight,
): Promise<Node> {
  return server.setUp(method, params, flight).catch((error) => {
    if (params.cursor === '' && error instanceof RemoteError) return { [key]: [] };
    throw error;
  });
}

/** The items of every page of a list, and the pages' other fields. A page that repeats ends it. */
export async function listAll(
  server: UpstreamServer,
  method: string,
  key: string,
  { cursor: _cursor, ...params }: Node = {},
  flight?: Flight,
): Promise<{ items: Node[]; others: Node }> {
  const pages = new Map<string, Node[]>();
  let others: Node = {};
  for (let next: Node = {}; pages.size < MOST_PAGES; ) {
    const page = await listPage(server, method, key, { ...params, ...next }, flight);
    const { [key]: _items, nextCursor: cursor, ...rest } = page;
    const items = nodesAt(page, key, { required: true });
    const mark = stringifyWire([cursor, items]);
    const isLast = cursor === undefined || cursor === null || pages.has(mark);
    pages.set(mark, items);
    others = joinFields([others, likeGiven(page, rest)]);
    if (isLast) return { items: [...pages.values()].flat(), others };
    next = { cursor };
  }
  throw new RpcError(RPC_CODES.internal, `${server.label} has over ${MOST_PAGES} pages of ${key}.`);
}
