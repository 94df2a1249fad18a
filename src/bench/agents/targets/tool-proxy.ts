import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { z } from 'zod';
import manifest from '../../../../package.json' with { type: 'json' };
import { parseReplyJson, type ToolSpec } from '../../../models/index.ts';
import { jsonObjectSchema } from '../../../util/files/index.ts';
import { readRequestBody } from '../../../util/http/index.ts';
import { exceededLimit } from '../../../util/index.ts';
import { REPLY_LIMITS, type TargetCall } from './reply.ts';

// The MCP SDK's server would round 64-bit ids in arguments, and refuse a client whose Accept header lacks
// text/event-stream. So this file answers the four methods itself.

const SCOPE_HEADER = 'X-AgentRig-Proxy-Scope';
const REVISIONS = ['2025-11-25', '2025-06-18', '2025-03-26'];

interface TrialTools {
  listTools(): ToolSpec[];
  call(call: TargetCall): Promise<string>;
}

const paramsSchema = z.object({
  name: z.string(),
  arguments: jsonObjectSchema.nullable(),
  protocolVersion: z.string(),
});
const messageSchema = z.object({
  id: z.union([z.string(), z.number()]).optional(),
  method: z.string().optional(),
  params: paramsSchema.partial().default({}),
});

async function resultOf(tools: TrialTools, { method, params }: z.output<typeof messageSchema>) {
  switch (method) {
    case 'initialize':
      return {
        protocolVersion: REVISIONS.find((revision) => revision === params.protocolVersion) ?? REVISIONS[0],
        capabilities: { tools: {} },
        serverInfo: { name: 'mantlet', version: manifest.version },
      };
    case 'ping':
      return {};
    case 'tools/list':
      return { tools: tools.listTools() };
    case 'tools/call': {
      const text = await tools.call({ id: '', tool: params.name ?? '', args: params.arguments ?? {} });
      return { content: [{ type: 'text', text }] };
    }
  }
}

/** Returns the response's status and body. */
async function respond(request: IncomingMessage, tools?: TrialTools): Promise<[number, object?]> {
  if (!tools) return [403];
  if (request.method !== 'POST') return [405];
  const given = parseReplyJson((await readRequestBody(request, 16)).toString());
  if (!given.ok) return [400];
  if (exceededLimit(given.value, REPLY_LIMITS)) return [413];
  const message = messageSchema.parse(given.value);
  if (message.id === undefined || message.method === undefined) return [202];
  const outcome = await resultOf(tools, message).then(
    (result) => (result ? { result } : { error: { code: -32601, message: 'Method not found' } }),
    () => ({ error: { code: -32603, message: 'The trial has ended.' } }),
  );
  return [200, { jsonrpc: '2.0', id: message.id, ...outcome }];
}

/** Starts an MCP server on loopback, for a target that runs its own tool loop. A secret header selects the trial. */
export async function startToolProxy() {
  const scopes = new Map<unknown, TrialTools>();
  const server = createServer(async (request, response) => {
    const tools = scopes.get(request.headers[SCOPE_HEADER.toLowerCase()]);
    const [status, body] = await respond(request, tools).catch(() => [400] as const);
    response.writeHead(status, { 'content-type': 'application/json' }).end(body && JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
  return {
    /** The target is sent `address` as its `tool_proxy`. */
    openScope(tools: TrialTools) {
      const secret = randomBytes(24).toString('base64url');
      scopes.set(secret, tools);
      return { address: { url, headers: { [SCOPE_HEADER]: secret } }, close: () => scopes.delete(secret) };
    },
    close: () => server.close().closeAllConnections(),
  };
}
