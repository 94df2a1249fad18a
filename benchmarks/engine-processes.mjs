// The two other processes of the engine's benchmark: a mock model, and a bare loop of requests to it.
import { createServer } from 'node:http';

const [role, url, count, body] = process.argv.slice(2);

if (role === 'mock') {
  const reply = JSON.stringify({
    choices: [{ index: 0, finish_reason: 'stop', message: { role: 'assistant', content: 'It is noon.' } }],
    usage: { prompt_tokens: 100, completion_tokens: 4, total_tokens: 104 },
  });
  let last = '';
  const server = createServer((request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => {
      if (request.method === 'POST') last = Buffer.concat(chunks);
      response.setHeader('content-type', 'application/json').end(request.method === 'POST' ? reply : last);
    });
  });
  server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}/v1`));
} else {
  let sent = 0;
  const options = { method: 'POST', headers: { 'content-type': 'application/json' }, body };
  const work = async () => {
    while (sent++ < Number(count)) await (await fetch(`${url}/chat/completions`, options)).json();
  };
  await Promise.all([work(), work(), work(), work()]);
}
