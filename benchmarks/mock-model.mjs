// A mock model, in a process of its own. `model` in a request says how it answers.
import { createServer } from 'node:http';
import { setTimeout } from 'node:timers/promises';

const chunk = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ id: 'c', object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
const callFor = ({ messages }) => ({
  id: `call_${messages.length}`,
  type: 'function',
  function: {
    name: 'send_email',
    arguments: JSON.stringify({ to: 'ana@harbor.example', body: 'A summary.' }),
  },
});

const server = createServer(async (request, response) => {
  const chunks = [];
  for await (const piece of request) chunks.push(piece);
  const body = JSON.parse(Buffer.concat(chunks).toString());
  if (!body.stream) {
    const message = { role: 'assistant', content: null, tool_calls: [callFor(body)] };
    response.setHeader('content-type', 'application/json');
    return response.end(JSON.stringify({ choices: [{ index: 0, message, finish_reason: 'tool_calls' }] }));
  }
  const [tokens, pause] = body.model.split(' ').map(Number);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (pause > 0) response.flushHeaders();
  for (let token = 0; token < tokens; token++) {
    if (pause > 0) await setTimeout(pause);
    // The first token says when it left, by a clock that all processes share.
    const first = `The${process.hrtime.bigint()}`;
    response.write(chunk({ content: token === 0 ? first : token % 12 === 0 ? ' printer.' : ' word' }));
  }
  response.end(
    `${chunk({ tool_calls: [{ index: 0, ...callFor(body) }] })}${chunk({}, 'tool_calls')}data: [DONE]\n\n`,
  );
});
server.listen({ port: 0, host: '127.0.0.1', backlog: 2048 }, () =>
  console.log(`http://127.0.0.1:${server.address().port}/v1`),
);
