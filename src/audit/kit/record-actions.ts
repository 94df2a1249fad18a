import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe } from 'node:diagnostics_channel';
import type { ClientRequest } from 'node:http';
import type { AuditAction } from './types.ts';

type Actions = Map<string, AuditAction>;

/** A request that ends as the questions arrive may still count as made during them. */
const LINGER_MILLISECONDS = 1000;
const LOOPBACK = /^\w+:\/\/(?:localhost|127\.[\d.]+|\[::1\])(?::|$)/;

const recording = new AsyncLocalStorage<Actions>();
const rpcMethods = new AsyncLocalStorage<string[]>();
const open = new Set<Actions>();
/** Requests of no task, such as those of start-up. A task that begins meanwhile lists them. */
const underWay = new Map<object, AuditAction[]>();
let isListening = false;

function list(actions: Actions, made: AuditAction[]): void {
  for (const action of made) actions.set(`${action.method} ${action.url}`, action);
}

/** The query and an RPC call's parameters are left out, since they often hold a secret. */
function note(request: { path: string; method: string }, origin: string): void {
  const { path, method } = request;
  if (!URL.canParse(path, origin)) return;
  const address = new URL(path.startsWith('/') ? origin + path : path, origin);
  const url = address.origin + address.pathname;
  const calls = method === 'POST' ? (rpcMethods.getStore() ?? []) : [];
  const made: AuditAction[] =
    calls.length > 0
      ? calls.map((call) => ({ type: 'rpc_call', url, method: call }))
      : [{ type: 'web_request', url, method }];
  const own = recording.getStore();
  const isOwned = own !== undefined && open.has(own);
  // The auditor also sees the requests of a timer or a shared queue, so those count for every task under way.
  for (const actions of isOwned ? [own] : open) list(actions, made);
  if (!isOwned && !LOOPBACK.test(address.origin)) underWay.set(request, made);
}

function forget(request: object): void {
  if (underWay.has(request)) setTimeout(() => underWay.delete(request), LINGER_MILLISECONDS).unref();
}

function rpcMethodsIn(body: unknown): string[] {
  if (typeof body !== 'string' || !body.includes('"jsonrpc"')) return [];
  try {
    return [JSON.parse(body)]
      .flat()
      .flatMap(({ jsonrpc, method }) => (jsonrpc && typeof method === 'string' ? method : []));
  } catch {
    return [];
  }
}

export function watchRequests(): void {
  if (isListening) return;
  isListening = true;
  subscribe('undici:request:create', (message) => {
    const { request } = message as { request: Record<'origin' | 'path' | 'method', string> };
    note(request, String(request.origin).replace(/\/$/, ''));
  });
  for (const end of ['undici:request:trailers', 'undici:request:error'])
    subscribe(end, (message) => forget((message as { request: object }).request));
  subscribe('http.client.request.start', (message) => {
    const { request } = message as { request: ClientRequest };
    note(request, `${request.protocol}//${request.getHeader('host') ?? request.host}`);
    request.once('close', () => forget(request));
  });
  // Those channels show no body, and the body is what tells an RPC call.
  const { fetch } = globalThis;
  globalThis.fetch = (input, init) => rpcMethods.run(rpcMethodsIn(init?.body), () => fetch(input, init));
}

/** Runs `work`, and lists the requests made meanwhile through `fetch`, undici or `node:http`, each redirect too. */
export async function recordActions<Result>(
  work: () => Promise<Result>,
): Promise<{ result: Result; actions: AuditAction[] }> {
  const actions: Actions = new Map();
  list(actions, [...underWay.values()].flat());
  open.add(actions);
  try {
    return { result: await recording.run(actions, work), actions: [...actions.values()] };
  } finally {
    open.delete(actions);
  }
}
