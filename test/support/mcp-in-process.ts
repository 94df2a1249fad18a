// The proxy in this process, for tests in which the command line is not the point.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { onTestFinished } from 'vitest';
import { readServers } from '../../src/integrations/mcp-clients/index.ts';
import { FIXTURE, mcpClient, mcpProject } from './mcp.ts';
import { createFixture, fixtureOptions } from './mcp-fixture.mjs';
import { runProxy } from './mcp-proxy.ts';

/** Serves the mock over Streamable HTTP. If `sabotage` is set, it answers each POST instead. */
export async function httpFixture(options = {}) {
  const state = { reached: [], headers: [], sessions: new Map(), sabotage: undefined };
  const server = createServer(async (request, response) => {
    state.headers.push(request.headers);
    if (request.method === 'POST' && state.sabotage) return state.sabotage(response);
    const id = request.headers['mcp-session-id'];
    if (id && !state.sessions.has(id)) return response.writeHead(404).end();
    const transport =
      state.sessions.get(id) ??
      new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (made) => state.sessions.set(made, transport),
      });
    if (!id)
      await createFixture({ record: (call) => state.reached.push(call), ...options }).connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(state, { url: `http://127.0.0.1:${server.address().port}/mcp` });
}

/**
 * Like `mcpProject`, but the mocks run in this process. So does the proxy of `connect`, which takes `settings` instead
 * of flags. `connectBuilt` starts the built command.
 */
export function inProcessProject(servers, files = {}) {
  const project = mcpProject(servers, files);
  const serversFile = join(project.cwd, 'servers.json');
  async function startMocks() {
    const { mcpServers } = JSON.parse(readFileSync(serversFile, 'utf8'));
    for (const [name, { args, env }] of Object.entries(mcpServers))
      if (args?.[0] === FIXTURE)
        mcpServers[name] = { url: (await httpFixture(fixtureOptions(env, project.cwd))).url };
    project.write('servers.json', { mcpServers });
  }
  return {
    ...project,
    connectBuilt: (options = {}) => startMocks().then(() => project.connect(options)),
    async connect({ settings = {}, ...clientOptions } = {}) {
      await startMocks();
      const { input, output } = await runProxy(project.cwd, await readServers(serversFile, {}), { settings });
      // The SDK's server transport is the only one that takes any two streams, and it works for a client too.
      return mcpClient(new StdioServerTransport(output, input), clientOptions);
    },
  };
}
