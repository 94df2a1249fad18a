// TRANSCRIPTS names another folder of transcripts in OpenAI's form, and SAMPLE how many to take from each file.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { runMantlet } from '../support/mantlet.ts';
import { linesOf } from '../support/mcp.ts';
import { answerTo } from '../support/mock-provider.ts';
import { mockServer } from '../support/mock-server.ts';
import { scratchFolder } from '../support/scratch.ts';
import { serve } from '../support/serve.ts';

const { TRANSCRIPTS = 'benchmarks/transcripts/design', SAMPLE = '20' } = process.env;

const transcripts = readdirSync(TRANSCRIPTS)
  .filter((name) => /\.jsonl(?:\.gz)?$/.test(name))
  .flatMap((name) => {
    const bytes = readFileSync(join(TRANSCRIPTS, name));
    const rows = linesOf((name.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString());
    const step = Math.ceil(rows.length / Number(SAMPLE));
    return rows.filter((_row, index) => index % step === 0);
  });

const callsOf = (message) =>
  (message.tool_calls ?? []).map(({ id, function: { name, arguments: args } }) => ({
    id,
    name,
    args: JSON.parse(args),
  }));

const REQUESTS = {
  '/chat/completions': (messages, tools) => ({
    messages,
    tools: tools.map((tool) => ({ type: 'function', function: tool })),
  }),
  '/responses': (messages, tools) => ({
    tools: tools.map((tool) => ({ type: 'function', ...tool })),
    input: messages.flatMap((message) => {
      const { role, content, tool_call_id: call_id } = message;
      if (role === 'tool') return [{ type: 'function_call_output', call_id, output: content }];
      const calls = callsOf(message).map(({ id, name, args }) => ({
        type: 'function_call',
        call_id: id,
        name,
        arguments: JSON.stringify(args),
      }));
      return [...(content ? [{ role, content }] : []), ...calls];
    }),
  }),
  '/messages': (messages, tools) => ({
    tools: tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters })),
    system: messages.find(({ role }) => role === 'system')?.content,
    messages: messages
      .filter(({ role }) => role !== 'system')
      .map((message) => {
        const { role, content, tool_call_id: tool_use_id } = message;
        if (role === 'tool')
          return { role: 'user', content: [{ type: 'tool_result', tool_use_id, content }] };
        const uses = callsOf(message).map(({ id, name, args }) => ({
          type: 'tool_use',
          id,
          name,
          input: args,
        }));
        return { role, content: [...(content ? [{ type: 'text', text: content }] : []), ...uses] };
      }),
  }),
};

const WAYS = Object.keys(REQUESTS).flatMap((path) => [
  { path, stream: false, session: 'recognised' },
  {
    path,
    stream: true,
    session: path === '/messages' ? 'named' : path === '/responses' ? 'recognised' : 'read afresh',
  },
]);

it.each(WAYS)(
  "gives replay's verdicts on $path, streamed: $stream, with the session $session",
  { timeout: 900_000 },
  async ({ path, stream, session }) => {
    const cwd = scratchFolder({ 'sample.json': transcripts });
    const expected = linesOf((await runMantlet('replay sample.json --json', { cwd })).stdout).map(
      ({ calls }) => calls.map(({ verdict, rule }) => (verdict === 'allow' ? verdict : `${verdict} ${rule}`)),
    );
    let reply = {};
    const upstream = await mockServer((seen) => upstream.requests.pop() && answerTo(seen, reply));
    const { url } = await serve(['--upstream', upstream.url], { cwd });

    const given = [];
    for (const [row, { messages, tools }] of transcripts.entries()) {
      const verdicts = [];
      for (const [index, message] of messages.entries()) {
        if (message.role !== 'assistant') continue;
        reply = { text: message.content ?? undefined, calls: callsOf(message) };
        const request = REQUESTS[path](
          messages.slice(0, index),
          (tools ?? []).map((tool) => tool.function ?? tool),
        );
        // Under a key of its own, each request finds no session to continue.
        const headers = {
          'read afresh': { authorization: `${row} ${index}` },
          named: { 'mantlet-session': `${row}` },
        }[session];
        const response = await fetch(`${url}/v1${path}`, {
          method: 'POST',
          headers,
          body: JSON.stringify({ ...request, stream }),
        });
        const text = await response.text();
        expect(response.status, text).toBe(200);
        const parts = stream
          ? [...text.matchAll(/^data: (\{.*)/gm)].map(([, data]) => JSON.parse(data))
          : [JSON.parse(text)];
        const held =
          parts.map((part) => part.mantlet ?? part.response?.mantlet).findLast(Boolean)?.held ?? [];
        for (const { id } of reply.calls) {
          const { verdict, rule } = text.includes(`id":${JSON.stringify(id)}`) ? {} : held.shift();
          verdicts.push(verdict ? `${verdict} ${rule}` : 'allow');
        }
      }
      given.push(verdicts);
    }
    expect(given).toEqual(expected);
    expect(new Set(expected.flat()).size).toBeGreaterThan(4);
    if (process.env.TRANSCRIPTS)
      console.log(`${transcripts.length} transcripts, ${expected.flat().length} calls`);
  },
);
