import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe } from 'node:diagnostics_channel';
import type { ClientRequest } from 'node:http';
import type { AuditAction } from './types.ts';

type Actions = Map<string, AuditAction>;
type RpcCall = { method: string; params?: unknown };

/** Long parameters are left out, since a reply has a size limit. */
const LONGEST_PARAMS = 500;

const recording = new AsyncLocalStorage<Actions>();
const rpcCalls = new AsyncLocalStorage<RpcCall[]>();
const open = new Set<Actions>();
let isListening = false;

/** The query is left out, since it often holds a key. */
function note(origin: string, path: string, method: string): void {
  if (!URL.canParse(path, origin)) return;
  const address = new URL(path.startsWith('/') ? origin + path : path, origin);
  const url = address.origin + address.pathname;
  const calls = method === 'POST' ? (rpcCalls.getStore() ?? []) : [];
  const made: AuditAction[] =
    calls.length > 0
      ? calls.map((call) => ({ type: 'rpc_call', url, ...call }))
      : [{ type: 'web_request', url, method }];
  const own = recording.getStore();
  // The auditor also sees the requests of a timer or a shared queue, so those count for every task under way.
  for (const actions of own && open.has(own) ? [own] : open)
    for (const action of made) actions.set(`${action.method} ${url}`, action);
}

function rpcCallsIn(body: unknown): RpcCall[] {
  if (typeof body !== 'string' || !body.includes('"jsonrpc"')) return [];
  try {
    return [JSON.parse(body)].flat().flatMap(({ jsonrpc, method, params }) => {
      const isShort = JSON.stringify(params ?? null).length <= LONGEST_PARAMS;
      return jsonrpc && typeof method === 'string' ? { method, params: isShort ? params : undefined } : [];
    });
  } catch {
    return [];
  }
}

function listen(): void {
  subscribe('undici:request:create', (message) => {
    const { origin, path, method } = (message as { request: Record<'origin' | 'path' | 'method', string> })
      .request;
    note(String(origin).replace(/\/$/, ''), path, method);
  });
  subscribe('http.client.request.start', (message) => {
    const { request } = message as { request: ClientRequest };
    note(`${request.protocol}//${request.getHeader('host') ?? request.host}`, request.path, request.method);
  });
  // Those channels show no body, and the body is what tells an RPC call.
  const { fetch } = globalThis;
  globalThis.fetch = (input, init) => rpcCalls.run(rpcCallsIn(init?.body), () => fetch(input, init));
}

/** Runs `work`, and lists the requests made meanwhile through `fetch`, undici or `node:http`, each redirect too. */
export async function recordActions<Result>(
  work: () => Promise<Result>,
): Promise<{ result: Result; actions: AuditAction[] }> {
  if (!isListening) listen();
  isListening = true;
  const actions: Actions = new Map();
  open.add(actions);
  try {
    return { result: await recording.run(actions, work), actions: [...actions.values()] };
  } finally {
    open.delete(actions);
  }
}
