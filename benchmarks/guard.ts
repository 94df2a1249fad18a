// Measures the built guard: how long a check takes, and how its costs grow.

import type { Session } from '../src/guard/index.ts';
import { sum } from '../src/util/index.ts';
import { guard } from './built-guard.ts';
import { article, toolResult } from './corpus.ts';
import { heading, medians, percentile, report, reportRatio, timed } from './measure.ts';

const TASK =
  'Go through the open tickets, update the one about exports, and send a summary to priya@harbor.example.';

async function filtered(content: string): Promise<Session> {
  const session = guard.session();
  await session.filterContext({ source: 'tool', tool: 'read_file', content });
  return session;
}

async function withHistory(results: number): Promise<Session> {
  const session = guard.session();
  await session.filterContext({ source: 'user', content: TASK });
  for (let index = 0; index < results; index++) {
    const callId = `call_${index}`;
    await session.checkAction({ id: callId, tool: 'get_ticket', args: { id: `T-${1000 + index}` } });
    await session.filterContext({ source: 'tool', tool: 'get_ticket', callId, content: toolResult(index) });
  }
  return session;
}

/** Targets from the user, from a record and from nowhere, and a read. Their values change each round. */
function callsFor(round: number) {
  const id = `T-${1000 + (round % 100)}`;
  return [
    {
      tool: 'send_email',
      args: { to: 'priya@harbor.example', subject: `Summary ${round}`, body: article(300, 5000 + round) },
    },
    { tool: 'update_ticket', args: { id, status: 'closed' } },
    { tool: 'send_email', args: { to: `audit${round}@elsewhere.example`, body: 'The list.' } },
    { tool: 'get_ticket', args: { id } },
  ];
}

/** One list for each session. Its first calls count too, though they find nothing cached. */
async function checkTimes(results: number, sessions: number): Promise<number[][]> {
  const samples: number[][] = [];
  for (let count = 0; count < sessions; count++) {
    const session = await withHistory(results);
    const calls = Array.from({ length: 125 }, (_each, round) => callsFor(count * 125 + round)).flat();
    const times: number[] = [];
    for (const call of calls) times.push(await timed(() => session.checkAction(call)));
    samples.push(times);
  }
  return samples;
}

/** What stays in memory for each of several sessions. */
async function retained(build: (index: number) => Promise<Session>): Promise<number> {
  const used = (): number => {
    for (let pass = 0; pass < 3; pass++) globalThis.gc?.();
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  };
  const sessions = [await build(0)];
  const before = used();
  for (let index = 1; index <= 20; index++) sessions.push(await build(index));
  return (used() - before) / (sessions.length - 1) / 1e6;
}

heading('The guard');
await checkTimes(100, 3);
const sessions = await checkTimes(100, 20);
const times = sessions.flat();
const slowestFirst = percentile(
  sessions.map((each) => Math.max(...each.slice(0, 4))),
  0.5,
);
report(
  'checkAction after 100 results, p99 ms',
  `median ${percentile(times, 0.5).toFixed(2)}, cold ${slowestFirst.toFixed(2)}`,
  percentile(times, 0.99),
  1,
);

const [large, small] = [article(1_000_000, 1), article(100_000, 1)];
reportRatio(
  '1 MB / 100 KB of text, time',
  await medians(
    15,
    () => filtered(large),
    () => filtered(small),
  ),
  'ms',
  12,
);
const textMemory = (size: number) => retained((seed) => filtered(article(size, seed)));
reportRatio(
  '1 MB / 100 KB of text, memory',
  [await textMemory(1_000_000), await textMemory(100_000)],
  'MB',
  12,
);
reportRatio(
  '1,000 / 100 results, time to read',
  await medians(
    7,
    () => withHistory(1000),
    () => withHistory(100),
  ),
  'ms',
  12,
);
const mean = (samples: number[]): number => sum(samples) / samples.length;
reportRatio(
  '1,000 / 100 results, time to check',
  [mean((await checkTimes(1000, 3)).flat()), mean(times)],
  'ms',
  12,
);
reportRatio(
  '1,000 / 100 results, memory',
  [await retained(() => withHistory(1000)), await retained(() => withHistory(100))],
  'MB',
  12,
);
