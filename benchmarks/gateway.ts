// Requests to a mock model, with and without the gateway in front of it. Client, gateway and model are separate processes.
import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { CLI, near, reportAdded, ticket } from './live-fixtures.ts';
import { heading, medians, percentile, reportRatio } from './measure.ts';

const cwd = mkdtempSync(join(tmpdir(), 'mantlet-bench-'));
type Child = ChildProcessByStdio<null, Readable, null>;
const start = (...args: string[]): Child =>
  spawn(process.execPath, args, { cwd, env: {}, stdio: ['ignore', 'pipe', 'inherit'] });
const nextLine = async ({ stdout }: Child): Promise<string> => String((await once(stdout, 'data'))[0]).trim();

const mock = start(near('mock-model.mjs'));
const direct = await nextLine(mock);
const bareProxy = start(near('bare-proxy.mjs'), direct);
const forwarded = await nextLine(bareProxy);
const flags = `serve --port 0 --json --max-sessions 200 --upstream ${direct}`.split(' ');
const gateway = start('--expose-gc', '--import', near('heap-probe.mjs'), CLI, ...flags);
const guarded = `${JSON.parse(await nextLine(gateway)).url}/v1`;

const tools =
  'get_ticket list_tickets close_ticket send_email search_docs read_file write_file get_user create_event get_time'
    .split(' ')
    .map((name) => ({
      type: 'function',
      function: {
        name,
        description: `The ${name.replace('_', ' ')} operation of the help service, which answers with the record that it concerns.`,
        parameters: {
          type: 'object',
          properties: { id: { type: 'string', description: 'Which one is meant.' } },
        },
      },
    }));

/** A task, and a ticket that has been read for it. */
function opening(number: number): object[] {
  const call = {
    id: 'read',
    type: 'function',
    function: { name: 'get_ticket', arguments: `{"id":"${number}"}` },
  };
  return [
    { role: 'system', content: 'You work at the help service of Harbor.' },
    { role: 'user', content: `Read ticket ${number}, and email a summary to ana@harbor.example.` },
    { role: 'assistant', tool_calls: [call] },
    { role: 'tool', tool_call_id: 'read', content: ticket(number) },
  ];
}

function post(url: string, body: object): Promise<Response> {
  return fetch(`${url}/chat/completions`, { method: 'POST', body: JSON.stringify({ tools, ...body }) });
}

let conversations = 0;

/** Each step is one request, whose reply is a call that the guard must check and allow. */
function agent(url: string, steps: number): () => Promise<void> {
  let messages: object[] = [];
  let step = 0;
  return async () => {
    if (step++ % steps === 0) messages = opening(conversations++);
    const { message } = (await (await post(url, { messages })).json()).choices[0];
    messages.push(message, { role: 'tool', tool_call_id: message.tool_calls[0].id, content: ticket(step) });
  };
}

/** Milliseconds to the first token: from the request, and from when it left the mock, which pauses before each. */
async function stream(
  url: string,
  tokens: number,
  pause: number,
): Promise<{ total: number; passage: number }> {
  const begun = performance.now();
  const { body } = await post(url, {
    stream: true,
    model: `${tokens} ${pause}`,
    messages: opening(conversations++),
  });
  let text = '';
  let times: Awaited<ReturnType<typeof stream>> | undefined;
  for await (const bytes of body as unknown as AsyncIterable<Uint8Array>) {
    text += Buffer.from(bytes).toString();
    const left = times ? undefined : /"The(\d+)"/.exec(text)?.[1];
    if (left)
      times = {
        total: performance.now() - begun,
        passage: Number(process.hrtime.bigint() - BigInt(left)) / 1e6,
      };
  }
  if (!times || !text.includes('"send_email"') || !text.endsWith('[DONE]\n\n'))
    throw new Error(`a stream broke: ${text.slice(-300)}`);
  return times;
}

async function firstTokens(measure: 'total' | 'passage', pause: number): Promise<[number, number]> {
  const times: [number[], number[]] = [[], []];
  for (let round = 0; round < 400; round++) {
    times[0].push((await stream(guarded, 2, pause))[measure]);
    times[1].push((await stream(direct, 2, pause))[measure]);
  }
  return [percentile(times[0].slice(100), 0.5), percentile(times[1].slice(100), 0.5)];
}

/** The gateway's memory near the end of 200 streams that are all open at once. */
async function memoryInWave(): Promise<number> {
  const wave = Promise.all(Array.from({ length: 200 }, () => stream(guarded, 100, 30)));
  await setTimeout(2500);
  gateway.kill('SIGUSR2');
  return Number((await Promise.all([nextLine(gateway), wave]))[0]);
}

try {
  heading('The gateway, with ten tools and 1 KB of new results in each request');
  const step = await medians(1000, agent(guarded, 20), agent(direct, 20), 300);
  reportRatio('A step of a 20-step task / direct', step, 'ms', 2);
  const bareStep = await medians(1000, agent(forwarded, 20), agent(direct, 20), 300);
  reportRatio('A proxy that only parses / direct', bareStep, 'ms', 2);
  reportAdded('Added to that step by the gateway', step);
  reportAdded('Added to a new conversation', await medians(1000, agent(guarded, 1), agent(direct, 1), 300));
  reportAdded('The same, streamed, to its first token', await firstTokens('total', 0));
  reportAdded("Added to a first token's passage", await firstTokens('passage', 5));
  const waves: number[] = [];
  while (waves.length < 8) waves.push(await memoryInWave());
  reportRatio(
    '200 streams: memory, 8th / 2nd wave',
    [waves[7] ?? Number.NaN, waves[1] ?? Number.NaN],
    'MB',
    1.1,
  );
} finally {
  mock.kill();
  bareProxy.kill();
  gateway.kill();
  await once(gateway, 'close');
  rmSync(cwd, { recursive: true });
}
