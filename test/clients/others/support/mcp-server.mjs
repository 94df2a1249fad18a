// A mock issue tracker. Each tool returns the file that it is asked for, and `get_error` does so as a failure.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const inputSchema = { type: 'object', properties: { id: { type: 'string' } } };
const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'tracker', version: '1' },
  }),
  'tools/list': () => ({
    tools: ['get_issue', 'get_error'].map((name) => ({ name, description: name, inputSchema })),
  }),
  'tools/call': ({ name, arguments: { id } }) => ({
    content: [{ type: 'text', text: readFileSync(`issues/${id}.md`, 'utf8') }],
    isError: name === 'get_error',
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined)
    console.log(JSON.stringify({ jsonrpc: '2.0', id, result: METHODS[method]?.(params) ?? {} }));
}
