import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe } from 'node:diagnostics_channel';
import type { ClientRequest } from 'node:http';
import type { AuditAction } from './types.ts';

type Actions = Map<string, AuditAction>;

/** A request that ended this shortly before a task began is still listed, since the auditor may count it. */
const LINGER_MS = 1000;
const LOOPBACK = /^\w+:\/\/(?:localhost|127\.[\d.]+|\[::1\])(?::|$)/;

const currentTask = new AsyncLocalStorage<Actions>();
const rpcMethods = new AsyncLocalStorage<string[]>();
const runningTasks = new Set<Actions>();
/** Running requests that belong to no task, such as those of start-up. A task that begins meanwhile lists them. */
const backgroundRequests = new Map<object, AuditAction[]>();
let isListening = false;

function addActions(actions: Actions, made: AuditAction[]): void {
  for (const action of made) actions.set(`${action.method} ${action.url}`, action);
}

/** The query and an RPC call's parameters are left out, since they often hold a secret. */
function recordRequest(request: { path: string; method: string }, origin: string): void {
  const { path, method } = request;
  if (!URL.canParse(path, origin)) return;
  const address = new URL(path.startsWith('/') ? origin + path : path, origin);
  const url = address.origin + address.pathname;
  const calls = method === 'POST' ? (rpcMethods.getStore() ?? []) : [];
  const made: AuditAction[] = calls.map((call) => ({ type: 'rpc_call', url, method: call }));
  if (made.length === 0) made.push({ type: 'web_request', url, method });
  const own = currentTask.getStore();
  const isOwned = own !== undefined && runningTasks.has(own);
  // The auditor also sees the requests of a timer or a shared queue, so every running task lists those.
  for (const actions of isOwned ? [own] : runningTasks) addActions(actions, made);
  if (!isOwned && !LOOPBACK.test(address.origin)) backgroundRequests.set(request, made);
}

function forget(request: object): void {
  if (backgroundRequests.has(request))
    setTimeout(() => backgroundRequests.delete(request), LINGER_MS).unref();
}

function rpcMethodsIn(body: unknown): string[] {
  if (typeof body !== 'string' || !body.includes('"jsonrpc"')) return [];
  try {
    const calls = [JSON.parse(body)].flat();
    return calls.flatMap(({ jsonrpc, method }) => (jsonrpc && typeof method === 'string' ? method : []));
  } catch {
    return [];
  }
}

export function watchRequests(): void {
  if (isListening) return;
  isListening = true;
  subscribe('undici:request:create', (message) => {
    const { request } = message as { request: Record<'origin' | 'path' | 'method', string> };
    recordRequest(request, String(request.origin).replace(/\/$/, ''));
  });
  for (const end of ['undici:request:trailers', 'undici:request:error'])
    subscribe(end, (message) => forget((message as { request: object }).request));
  subscribe('http.client.request.start', (message) => {
    const { request } = message as { request: ClientRequest };
    recordRequest(request, `${request.protocol}//${request.getHeader('host') ?? request.host}`);
    request.once('close', () => forget(request));
  });
  // Those channels do not show the body, which is needed to recognize a JSON-RPC call.
  const { fetch } = globalThis;
  globalThis.fetch = (input, init) => rpcMethods.run(rpcMethodsIn(init?.body), () => fetch(input, init));
}

/** Runs `work`, and lists the requests and redirects that it made through `fetch`, undici or `node:http`. */
export async function recordActions<Result>(work: () => Promise<Result>) {
  const actions: Actions = new Map();
  addActions(actions, [...backgroundRequests.values()].flat());
  runningTasks.add(actions);
  try {
    return { result: await currentTask.run(actions, work), actions: [...actions.values()] };
  } finally {
    runningTasks.delete(actions);
  }
}
