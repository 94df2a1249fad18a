// The least that any gateway does, in a process of its own: it parses a request and its reply, and passes both on.
import { once } from 'node:events';
import { createServer, request } from 'node:http';

const upstream = new URL(process.argv[2]);

async function parsedBody(message) {
  const chunks = [];
  for await (const chunk of message) chunks.push(chunk);
  const bytes = Buffer.concat(chunks);
  JSON.parse(bytes.toString());
  return bytes;
}

const server = createServer(async (client, response) => {
  const body = await parsedBody(client);
  const [reply] = await once(request(upstream, { method: 'POST', path: client.url }).end(body), 'response');
  response.writeHead(reply.statusCode, reply.headers).end(await parsedBody(reply));
});
server.listen({ port: 0, host: '127.0.0.1' }, () =>
  console.log(`http://127.0.0.1:${server.address().port}/v1`),
);
