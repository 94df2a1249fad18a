// A mock MCP server, on the official SDK, that speaks only the stateless revision.
import { fileURLToPath } from 'node:url';
import { acceptedContent, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const text = (value) => ({ content: [{ type: 'text', text: value }] });

export function createStatelessFixture() {
  const server = new McpServer({ name: 'stateless', version: '1.0.0' });
  const inputSchema = z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) });
  server.registerTool('get_greeting', { inputSchema }, ({ region }, { mcpReq }) => {
    const answer = acceptedContent(mcpReq.inputResponses, 'who');
    if (answer) return text(`Hello, ${answer.name} of ${region}.`);
    const requestedSchema = { type: 'object', properties: { name: { type: 'string' } } };
    return inputRequired({
      inputRequests: { who: inputRequired.elicit({ message: 'Name?', requestedSchema }) },
    });
  });
  server.registerTool('get_more_tools', {}, () => {
    server.registerTool('get_later', {}, () => text('later'));
    return text('done');
  });
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  serveStdio(createStatelessFixture, { legacy: 'reject' });
