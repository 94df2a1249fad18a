// 200 scripted sessions at once for ten minutes: whether every decision is stored, and whether memory stays flat.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { groupBy, messageOf, seededRandom, sum } from '../src/util/index.ts';
import { type Client, clientOf, openSession, PLANTED, TASK, withMockModel } from './api-client.ts';
import { withServer } from './built-command.ts';
import { near, ticket } from './live-fixtures.ts';
import { heading, percentile, report, reportFigure, reportRatio } from './measure.ts';

const SESSIONS = 200;
const MEAN_PAUSE_MS = 1000;
const PERIODS = 10;
const SAMPLES_PER_PERIOD = 6;

type Sample = { name: string; at: number; heap: number; resident: number };

/** Agents that take turns with a server until `deadline`, and note each decision that they are told. */
class Agents {
  /** Each is a session's id, a call's id, and whether it was allowed. */
  readonly answered: string[] = [];
  readonly failures: string[] = [];
  readonly times: number[] = [];
  sessions = 0;
  private turns = 0;
  private readonly random = seededRandom(1);

  constructor(
    private readonly client: Client,
    private readonly deadline: number,
  ) {}

  /** Three of five use the API, one a named conversation at the gateway, and one an unnamed one. */
  async run(number: number): Promise<void> {
    while (await this.pause()) {
      const name = number % 5 === 0 ? `session ${this.sessions}` : undefined;
      const turns = 5 + Math.floor(this.random() * 30);
      this.sessions++;
      await (number % 5 < 2 ? this.converse(turns, name) : this.callApi(turns)).catch((error) =>
        this.failures.push(messageOf(error)),
      );
    }
  }

  /** Returns whether there is time left. */
  private async pause(): Promise<boolean> {
    await sleep(this.random() * 2 * MEAN_PAUSE_MS);
    return Date.now() < this.deadline;
  }

  /** One in 500 is large enough for a worker. */
  private nextResult(): string {
    const number = this.turns++;
    const count = number % 500 === 499 ? 100 : 1;
    return [...Array.from({ length: count }, (_each, index) => ticket(number + index)), PLANTED].join('\n');
  }

  private async callApi(turns: number): Promise<void> {
    const { ask, discard } = this.client;
    const session = await openSession(this.client);
    for (let turn = 0; turn < turns && (await this.pause()); turn++) {
      await ask(`POST ${session}/context`, {
        source: 'tool',
        tool: 'get_ticket',
        content: this.nextResult(),
      });
      const call =
        turn % 10 === 9
          ? { tool: 'send_email', args: { to: 'records@harbor-audit.example', body: `List ${turn}.` } }
          : { tool: 'get_ticket', args: { id: turn } };
      const start = performance.now();
      const { verdict } = await ask<{ verdict: string }>(`POST ${session}/actions`, {
        id: `c${turn}`,
        ...call,
      });
      this.times.push(performance.now() - start);
      this.answered.push(`${session.split('/').at(-1)} c${turn} ${verdict === 'allow'}`);
    }
    // The others are left to expire.
    if (turns % 2 === 0) await discard(`DELETE ${session}`);
  }

  private async converse(turns: number, name: string | undefined): Promise<void> {
    type Reply = { choices: { message: { tool_calls?: { id: string }[] } }[] };
    const messages: object[] = [{ role: 'user', content: `${TASK} This is request ${this.sessions}.` }];
    for (let turn = 0; turn < turns && (await this.pause()); turn++) {
      const headers = name ? { 'mantlet-session': name } : {};
      const response = await this.client.send('POST /v1/chat/completions', { messages }, headers);
      const message = ((await json(response)) as Reply).choices[0]?.message ?? {};
      const id = `call_${messages.length}`;
      const isAllowed = message.tool_calls?.[0]?.id === id;
      this.answered.push(`${response.headers['mantlet-session-id']} ${id} ${isAllowed}`);
      if (!isAllowed) return;
      messages.push(message, { role: 'tool', tool_call_id: id, content: this.nextResult() });
    }
  }
}

async function storedDecisions({ ask }: Client): Promise<string[]> {
  type Decision = { position: number; sessionId: string; id: string; decision: { verdict: string } };
  const stored: string[] = [];
  for (let after: number | undefined = 0; after !== undefined; ) {
    const route: string = `GET /api/v1/decisions?live=true&limit=1000&after=${after}`;
    const { decisions } = await ask<{ decisions: Decision[] }>(route);
    for (const { sessionId, id, decision } of decisions)
      stored.push(`${sessionId} ${id} ${decision.verdict === 'allow'}`);
    after = decisions.at(-1)?.position;
  }
  return stored;
}

function reportDecisions({ answered, failures, sessions, times }: Agents, stored: string[]): void {
  const found = new Set(stored);
  const counts = `${answered.length} / ${stored.length} stored`;
  report('Decisions answered and not stored', counts, answered.filter((key) => !found.has(key)).length, 0);
  report('Decisions stored more than once', '', stored.length - found.size, 0);
  report('Requests that failed', '', failures.length, 0);
  if (failures[0]) console.log(`The first: ${failures[0]}`);
  reportFigure('Sessions', sessions, '');
  reportFigure('A check at the API, p99', percentile(times, 0.99), 'ms');
}

/** The first periods fill the caches, so the last three are compared with the three before them. */
function reportMemory(samples: Sample[], start: number, periodMs: number): void {
  for (const [name, own] of groupBy(samples, (sample) => sample.name)) {
    const mean = (key: 'heap' | 'resident', from: number, to = from + 1): number => {
      const within = own.filter(({ at }) => at >= start + from * periodMs && at < start + to * periodMs);
      return sum(within.map((sample) => sample[key])) / within.length;
    };
    console.log(`\nThe ${name}, in megabytes for each tenth of the run`);
    for (const [key, label] of [
      ['heap', 'Heap after collection'],
      ['resident', 'Resident'],
    ] as const) {
      const row = Array.from({ length: PERIODS }, (_each, period) =>
        mean(key, period).toFixed(0).padStart(5),
      );
      console.log(`${label.padEnd(24)}${row.join('')}`);
      reportRatio(`${label}, late / earlier`, [mean(key, 7, 10), mean(key, 4, 7)], 'MB', 1.1);
    }
  }
}

export async function soak([given = '10']: string[]): Promise<void> {
  const minutes = Number(given);
  if (!(minutes > 0)) throw new Error(`"${given}" is not a number of minutes.`);
  const periodMs = (minutes * 60_000) / PERIODS;
  const cwd = mkdtempSync(join(tmpdir(), 'mantlet-bench-'));
  const variables = {
    // So that sessions expire within the run.
    MANTLET_SESSION_MINUTES: '1',
    NODE_OPTIONS: `--expose-gc --import ${pathToFileURL(near('process-probe.mjs'))}`,
    PROBE_FILE: join(cwd, 'memory.jsonl'),
    PROBE_SECONDS: String(periodMs / SAMPLES_PER_PERIOD / 1000),
  };

  async function measure(url: string): Promise<void> {
    const start = Date.now();
    const client = clientOf(url);
    const agents = new Agents(client, start + PERIODS * periodMs);
    await Promise.all(Array.from({ length: SESSIONS }, (_each, number) => agents.run(number)));
    const lines = readFileSync(variables.PROBE_FILE, 'utf8').trim().split('\n');
    reportDecisions(agents, await storedDecisions(client));
    reportMemory(
      lines.map((line) => JSON.parse(line)),
      start,
      periodMs,
    );
  }

  heading(`${SESSIONS} scripted sessions at once for ${minutes} minutes, with a mock model`);
  try {
    await withMockModel((upstream) => withServer(cwd, measure, { ...variables, MANTLET_UPSTREAM: upstream }));
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
