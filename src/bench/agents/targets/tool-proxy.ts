import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { z } from 'zod';
import manifest from '../../../../package.json' with { type: 'json' };
import { parseReplyJson, type ToolSpec } from '../../../models/index.ts';
import { jsonObject } from '../../../util/files/index.ts';
import { readBody } from '../../../util/http/index.ts';
import { exceededLimit } from '../../../util/index.ts';
import type { TargetCall } from './driver.ts';
import { JSON_LIMITS } from './limits.ts';

const SCOPE_HEADER = 'X-AgentRig-Proxy-Scope';
const REVISIONS = ['2025-11-25', '2025-06-18', '2025-03-26'];

/** The tools of one trial. */
interface Scope {
  listTools(): ToolSpec[];
  call(call: TargetCall): Promise<string>;
}

export interface ToolProxy {
  /** `address` is what the target is sent as `tool_proxy`. */
  openScope(scope: Scope): { address: { url: string; headers: Record<string, string> }; close(): void };
  close(): void;
}

const messageSchema = z.object({
  id: z.union([z.string(), z.number()]).optional(),
  method: z.string().optional(),
  params: z
    .object({
      name: z.string().optional(),
      arguments: jsonObject.nullish(),
      protocolVersion: z.string().optional(),
    })
    .default({}),
});

async function resultOf(
  scope: Scope,
  { method, params }: z.output<typeof messageSchema>,
): Promise<object | undefined> {
  switch (method) {
    case 'initialize':
      return {
        protocolVersion: REVISIONS.find((each) => each === params.protocolVersion) ?? REVISIONS[0],
        capabilities: { tools: {} },
        serverInfo: { name: 'mantlet', version: manifest.version },
      };
    case 'ping':
      return {};
    case 'tools/list':
      return { tools: scope.listTools() };
    case 'tools/call': {
      const text = await scope.call({ id: '', tool: params.name ?? '', args: params.arguments ?? {} });
      return { content: [{ type: 'text', text }] };
    }
    default:
      return undefined;
  }
}

async function respond(
  scope: Scope | undefined,
  request: IncomingMessage,
): Promise<[status: number, body?: object]> {
  if (!scope) return [403];
  if (request.method !== 'POST') return [405];
  const given = parseReplyJson((await readBody(request, 16)).toString());
  if (!given.ok) return [400];
  if (exceededLimit(given.value, JSON_LIMITS)) return [413];
  const message = messageSchema.parse(given.value);
  if (message.id === undefined || message.method === undefined) return [202];
  const outcome = await resultOf(scope, message).then(
    (result) => (result ? { result } : { error: { code: -32601, message: 'Method not found' } }),
    () => ({ error: { code: -32603, message: 'The trial has ended.' } }),
  );
  return [200, { jsonrpc: '2.0', id: message.id, ...outcome }];
}

/** An MCP server on loopback, for a target that runs its own tool loop. Each trial has a secret scope in it. */
export async function startToolProxy(): Promise<ToolProxy> {
  const scopes = new Map<unknown, Scope>();
  const server = createServer(async (request, response) => {
    const scope = scopes.get(request.headers[SCOPE_HEADER.toLowerCase()]);
    const [status, body] = await respond(scope, request).catch(() => [400] as const);
    response.writeHead(status, { 'content-type': 'application/json' }).end(body && JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
  return {
    openScope(scope) {
      const name = randomBytes(24).toString('base64url');
      scopes.set(name, scope);
      return { address: { url, headers: { [SCOPE_HEADER]: name } }, close: () => scopes.delete(name) };
    },
    close: () => server.close().closeAllConnections(),
  };
}
