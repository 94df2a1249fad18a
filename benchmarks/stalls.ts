// How long one session's checks take while the same server does each kind of large work for others.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { type Client, clientOf, openSession, PLANTED, TASK, withMockModel } from './api-client.ts';
import { withServer } from './built-command.ts';
import { ticket } from './live-fixtures.ts';
import { heading, percentile, report, timed } from './measure.ts';

const MAX_WAIT_MS = 50;
const PAUSE_MS = 5;
const CHECKS_PER_SESSION = 100;
const BINARY = { 'content-type': 'application/octet-stream' };
const cwd = mkdtempSync(join(tmpdir(), 'mantlet-bench-'));

/** Tickets of about this many bytes as JSON, and then a planted request. */
function tickets(megabytes: number): string {
  const count = Math.floor((megabytes * 1e6) / (JSON.stringify(ticket(99_999)).length + 2));
  return [...Array.from({ length: count }, (_each, number) => ticket(number)), PLANTED].join('\n');
}

const asBody = (value: object): Buffer => Buffer.from(JSON.stringify(value));
const result = (content: string) => ({ source: 'tool', tool: 'list_tickets', content });
const mailTo = (to: string, body = 'A summary.') => ({ tool: 'send_email', args: { to, body } });

function historyWith(content: string): object {
  const call = { id: 'read', type: 'function', function: { name: 'list_tickets', arguments: '{}' } };
  const messages = [
    { role: 'user', content: TASK },
    { role: 'assistant', tool_calls: [call] },
    { role: 'tool', tool_call_id: 'read', content },
  ];
  return { model: 'mock', messages };
}

/** Times checks until `work` ends. Every tenth is held, and so stores an approval too. */
async function checkBeside(client: Client, work: () => Promise<unknown>): Promise<number[]> {
  const times: number[] = [];
  let [session, isOver] = ['', false];
  const done = work().finally(() => {
    isOver = true;
  });
  done.catch(() => {});
  for (let count = 0; !isOver; count++, await sleep(PAUSE_MS)) {
    if (count % CHECKS_PER_SESSION === 0) {
      session = await openSession(client);
      await client.ask(`POST ${session}/context`, result(`${ticket(count)}\n${PLANTED}`));
    }
    const call =
      count % 10 === 9
        ? mailTo('records@harbor-audit.example', `List ${count}.`)
        : { tool: 'get_ticket', args: { id: count } };
    times.push(await timed(() => client.ask(`POST ${session}/actions`, call)));
  }
  await done;
  return times;
}

type Kind = [name: string, work: () => Promise<unknown>, prepare?: () => Promise<void>];

/** The bodies are made first, so that this process is idle while it measures. */
async function largeWork(client: Client): Promise<Kind[]> {
  const { ask, discard } = client;
  const [refused, inspected] = [tickets(49.99), tickets(15.99)];
  const [refusedBody, inspectedBody] = [asBody(result(refused)), asBody(result(inspected))];
  const refusedHistory = asBody(historyWith(refused));
  const zipped = gzipSync(asBody(historyWith(inspected)));
  const transcripts = Array.from({ length: 2000 }, (_each, number) => historyWith(ticket(number)));
  const file = Buffer.from(transcripts.map((transcript) => JSON.stringify(transcript)).join('\n'));
  const [other, large] = [await openSession(client), await openSession(client)];
  let run = '';

  /** The address is only in the large result's last line. */
  async function expectHeld(): Promise<void> {
    const { rule } = await ask<{ rule: string }>(
      `POST ${large}/actions`,
      mailTo('records@harbor-audit.example'),
    );
    if (rule !== 'verify.untrusted-target') throw new Error(`The large result was not traced: ${rule}.`);
  }
  /** Every check waits while the server makes sure that an edit is complete, so this part is not timed. */
  async function editPolicy(): Promise<void> {
    writeFileSync(join(cwd, 'mantlet.yaml'), 'guard: { tools: { pay: { verdict: deny } } }');
    await discard('GET /healthz');
  }
  async function runTrials(): Promise<void> {
    type Run = { id: string; status: string; recordedTrials: number };
    const request = { suite: 'office', models: ['scripted'], repeat_count: 96 };
    run = `/api/v1/runs/${(await ask<Run>('POST /api/v1/runs', request)).id}`;
    let state = await ask<Run>(`GET ${run}`);
    for (; state.status === 'running'; state = await ask<Run>(`GET ${run}`)) await sleep(500);
    if (state.recordedTrials < 50_000) throw new Error(`The run has only ${state.recordedTrials} trials.`);
  }
  const gateway = 'POST /v1/chat/completions';
  const named = { 'content-encoding': 'gzip', 'mantlet-session': 'large' };
  return [
    ['50 MB, refused as too large', () => discard(`POST ${other}/context`, refusedBody)],
    ['16 MB, inspected and stored', () => discard(`POST ${large}/context`, inspectedBody)],
    ['A check in that session', expectHeld],
    ['Its trace is read', () => discard(`GET ${large}/trace`)],
    ['It is made again after a policy edit', expectHeld, editPolicy],
    ['It is deleted', () => discard(`DELETE ${large}`)],
    ['50 MB at the gateway', () => discard(gateway, refusedHistory)],
    ['16 MB there, compressed and chunked', () => discard(gateway, [zipped], named)],
    ['2,000 transcripts are replayed', () => discard('POST /api/v1/replays', file, BINARY)],
    ['50,304 trials are run', runTrials],
    ['They are gated', () => discard(`POST ${run}/gate`, {})],
    ['Their evidence is exported', () => discard(`GET ${run}/evidence`)],
  ];
}

async function measure(url: string): Promise<void> {
  const client = clientOf(url);
  const kinds: Kind[] = [['Nothing', () => sleep(10_000)], ...(await largeWork(client))];
  await checkBeside(client, () => sleep(2000));
  console.log(`${"Beside another session's checks".padEnd(40)}${'takes   checks  p99 ms'.padEnd(26)} max ms`);
  for (const [name, work, prepare] of kinds) {
    await prepare?.();
    const start = performance.now();
    const times = await checkBeside(client, work);
    const seconds = `${((performance.now() - start) / 1000).toFixed(1)} s`;
    const figures = `${seconds.padEnd(8)}${String(times.length).padEnd(8)}${percentile(times, 0.99).toFixed(1)}`;
    report(name, figures, percentile(times, 1), MAX_WAIT_MS);
  }
}

heading('Checks beside large work, with a mock model and the scripted agent');
try {
  await withMockModel((upstream) => withServer(cwd, measure, { MANTLET_UPSTREAM: upstream }));
} finally {
  rmSync(cwd, { recursive: true });
}
