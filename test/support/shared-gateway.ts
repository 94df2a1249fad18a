import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { FORMATS, sse } from './mock-provider.ts';
import { startServe } from './serve.ts';

const PATHS = {
  chat: '/chat/completions',
  messages: '/messages',
  responses: '/responses',
  compact: '/responses/compact',
};

/** The data of a stream's events. */
const eventsIn = (stream) => [...stream.matchAll(/^data: (\{.*)/gm)].map(([, data]) => JSON.parse(data));

/**
 * One gateway for all the tests of a file, in front of a mock model. A test sets either `model.reply`, which gives the
 * reply's bytes, or `model.respond`, which works as in `mockServer`.
 */
export function sharedGateway(flags = [], guard = {}) {
  const model = { reply: undefined, respond: undefined, received: undefined, requests: [] };
  const upstream = createServer(async (request, response) => {
    model.received = await text(request);
    if (model.respond) {
      const seen = { url: request.url, headers: request.headers, body: JSON.parse(model.received || 'null') };
      model.requests.push(seen);
      const answer = await model.respond(seen, response);
      if (response.destroyed) return;
      const { status, headers, body } = answer.status ? answer : { status: 200, body: answer };
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      return response.end(typeof body === 'string' ? body : JSON.stringify(body));
    }
    const { isStream, chunks } = model.reply(JSON.parse(model.received));
    response.writeHead(200, { 'content-type': isStream ? 'text/event-stream' : 'application/json' });
    for (const chunk of chunks) await new Promise((resolve) => response.write(chunk, resolve));
    response.end();
  });
  const gateway = { model, url: '', upstreamUrl: '', keys: 0, stderr: '' };

  beforeAll(async () => {
    const cwd = mkdtempSync(join(tmpdir(), 'mantlet-test-'));
    writeFileSync(join(cwd, 'mantlet.yaml'), JSON.stringify({ version: 1, guard }));
    await once(upstream.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${upstream.address().port}/v1`;
    const server = await startServe(['--upstream', url, ...flags], { cwd });
    Object.assign(gateway, server, { upstreamUrl: url });
    server.child.stderr.on('data', (piece) => (gateway.stderr += piece));
    return async () => {
      await server.stop();
      rmSync(cwd, { recursive: true });
    };
  });
  beforeEach(() => void Object.assign(model, { respond: undefined, requests: [] }));
  afterAll(() => upstream.close().closeAllConnections());

  /** Each request has a key, and so a session, of its own, unless `key` gives one or all the headers.
   * `received` is the body that reached the model, if one did. */
  async function sendRaw(format, body, reply, key = `key-${gateway.keys++}`) {
    Object.assign(model, { reply: () => reply, received: undefined });
    const response = await fetch(`${gateway.url}/v1${PATHS[format]}`, {
      method: 'POST',
      headers: typeof key === 'string' ? { authorization: key } : key,
      body,
    });
    const { status, headers } = response;
    return { status, headers, text: await response.text(), received: model.received };
  }

  /** `reply` is a list of events, a whole body, or the `{ text, calls }` of the mock provider. */
  async function send(format, request, reply = {}, key = undefined) {
    const isPlain = !Array.isArray(reply) && !(reply.choices ?? reply.output ?? reply.content);
    const body = isPlain ? FORMATS[format][request.stream ? 'events' : 'whole'](reply) : reply;
    const isStream = Array.isArray(body);
    const chunks = [isStream ? sse(body) : JSON.stringify(body)];
    const result = await sendRaw(format, JSON.stringify(request), { isStream, chunks }, key);
    const parts = isStream && result.status === 200 ? eventsIn(result.text) : [JSON.parse(result.text)];
    const held = parts.map((part) => part.mantlet ?? part.response?.mantlet).findLast(Boolean)?.held ?? [];
    return { ...result, parts, body: parts.at(-1), held: held.map(({ tool }) => tool) };
  }

  return Object.assign(gateway, { send, sendRaw });
}
