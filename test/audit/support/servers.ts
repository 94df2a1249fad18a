import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';

/** A server on loopback, for one test. With `certificates`, the folder that has them, it speaks HTTPS. */
export async function serveOnLoopback(handler, certificates?) {
  const read = (file) => readFileSync(join(certificates, file));
  const server = certificates
    ? https.createServer({ key: read('key.pem'), cert: read('ca.pem') }, handler)
    : http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { server, port, address: `127.0.0.1:${port}`, origin: `http://127.0.0.1:${port}` };
}

/** Mocks of an agent's declared hosts, with the flags that resolve their names. */
export async function mockUpstreams(certificates) {
  const requests = [];
  const handler = async (request, response) => {
    requests.push(`${request.method} ${request.headers.host}${request.url} ${await text(request)}`.trim());
    if (request.url === '/slow') await sleep(1500);
    if (request.url === '/moved') response.writeHead(303, { location: '/prices' });
    response.end(`mock ${request.url.split('?')[0]}`);
  };
  const [plain, secure] = [await serveOnLoopback(handler), await serveOnLoopback(handler, certificates)];
  const pins = { 'api.example': plain, 'rpc.example': plain, 'secure.example': secure };
  return {
    requests,
    flags: Object.entries(pins).flatMap(([name, { address }]) => ['--resolve', `${name}=${address}`]),
  };
}
