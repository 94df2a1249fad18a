// Why the proxy has its own connection and stdio transport. If one of these fails, the SDK may now be able to replace them.
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { ProtocolError, Server } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { expect, it, onTestFinished } from 'vitest';

/** Sends one request to an SDK server that echoes its parameters. Resolves to the response, "dropped" or "closed". */
async function echoThroughSdk(id: string, params: string): Promise<string> {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const server = new Server({ name: 'echo', version: '1' });
  server.fallbackRequestHandler = async (request) => {
    if (request.params.code) throw new ProtocolError(request.params.code, 'No such resource.');
    return request.params;
  };
  const failed = new Promise<string>((resolve) => {
    server.onerror = () => setImmediate(() => resolve(server.transport ? 'dropped' : 'closed'));
  });
  await server.connect(new StdioServerTransport(input, output, { maxBufferSize: 1000 }));
  onTestFinished(() => server.close());
  input.write(`{"jsonrpc":"2.0","id":${id},"method":"acme/echo","params":${params}}\n`);
  return Promise.race([failed, once(output, 'data').then(String)]);
}

it.each([
  ['rounds a long integer', '1', '{"row":1234567890123456789}', '{"row":1234567890123456800}'],
  ['drops a request whose id is a long integer', '1234567890123456789', '{}', 'dropped'],
  ["takes a field out of an unknown method's parameters", '1', '{"inputResponses":{},"a":1}', '{"a":1}'],
  ['rewrites an error code', '1', '{"code":-32002}', '"code":-32602'],
  ['closes the connection on an oversized message', '1', `{"a":"${'x'.repeat(1000)}"}`, 'closed'],
])('the MCP SDK %s', async (_name, id, params, outcome) => {
  expect(await echoThroughSdk(id, params)).toContain(outcome);
});
