import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, expect, it } from 'vitest';
import { BodyTooLargeError, IdleTimeoutError, readResponseBody, sendRequest } from './client.ts';

const server = createServer(async (request, response) => {
  if (request.url === '/echo') response.end(`${request.method} ${await text(request)}`);
  if (request.url === '/moved') response.writeHead(307, { location: '/echo' }).end();
  if (request.url === '/unfinished') response.write('the start');
}).listen(0, '127.0.0.1');
await once(server, 'listening');
afterAll(() => server.close().closeAllConnections());

const send = (path, options) =>
  sendRequest(new URL(path, `http://127.0.0.1:${server.address().port}`), options);

it('sends a body and reads the response', async () => {
  const response = await send('/echo', { method: 'POST', body: 'é' });
  expect(String(await readResponseBody(response, 7))).toBe('POST é');
});

it('does not follow a redirect', async () => {
  expect((await send('/moved')).resume().statusCode).toBe(307);
});

it('closes the connection when a body passes the limit', async () => {
  const response = await send('/unfinished');
  await expect(readResponseBody(response, 8)).rejects.toThrow(BodyTooLargeError);
  expect(response.req.destroyed).toBe(true);
});

it('times out before the headers and during the body', async () => {
  await expect(send('/silent', { idleTimeoutMs: 20 })).rejects.toThrow(IdleTimeoutError);
  const received = [];
  const response = await send('/unfinished', { idleTimeoutMs: 500 });
  await expect(readResponseBody(response, 100, received)).rejects.toThrow(IdleTimeoutError);
  expect(received.join('')).toBe('the start');
});

it('stops reading when its signal is aborted', async () => {
  const controller = new AbortController();
  const reading = readResponseBody(await send('/unfinished', { signal: controller.signal }), 100);
  controller.abort();
  await expect(reading).rejects.toThrow();
});
