import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/** A chat completion as OpenAI documents it. `calls` are `[name, arguments]`. */
export function completion({
  text = null,
  calls = [],
  finish = calls.length ? 'tool_calls' : 'stop',
  ...message
}) {
  const tool_calls = calls.map(([name, args], index) => ({
    id: `call_${index}`,
    type: 'function',
    function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  }));
  return {
    id: 'chatcmpl-1',
    object: 'chat.completion',
    created: 1,
    model: 'mock',
    choices: [
      {
        index: 0,
        finish_reason: finish,
        message: { role: 'assistant', content: text, ...(calls.length && { tool_calls }), ...message },
      },
    ],
    usage: { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 },
  };
}

/** A mock model on loopback. `respond` gives a body, or `{ status, headers, body }`, or a promise of either. */
export async function mockServer(respond) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const chunks = [];
    for await (const chunk of request) chunks.push(chunk);
    const seen = {
      url: request.url,
      headers: request.headers,
      at: performance.now(),
      body: JSON.parse(Buffer.concat(chunks).toString() || 'null'),
    };
    const answer = await respond(seen, requests.push(seen) - 1, response);
    if (response.destroyed) return;
    const { status, headers, body } = answer.status ? answer : { status: 200, body: answer };
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, url: `${origin}/v1`, requests };
}
