// Claude Code's hooks, in scripted sessions whose logs grow as the client's do.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../test/support/ports.ts';
import { article } from './corpus.ts';
import { ClaudeSession } from './hooks/claude-session.ts';
import { installHooks } from './hooks/installed-hook.ts';
import { scriptedStep, TASK } from './hooks/scripted-work.ts';
import { byHttp, byProcess, bySocket, type Send, serverIn } from './hooks/transports.ts';
import { CLI } from './live-fixtures.ts';
import { heading, percentile, report, reportFigure, reportRatio, timed } from './measure.ts';

const LATE_STEP = 2000;
const ROUNDS = { process: 50, http: 500, start: 5 };
const BARE_SERVER = `const server = http.createServer((request, response) => request.resume().on('end', () => response.end('{}')));
server.listen(0, '127.0.0.1', () => console.log(server.address().port));`;

const root = realpathSync(mkdtempSync(join(tmpdir(), 'mantlet-bench-')));
const workspace = join(root, 'project');
const newHome = (): string => mkdtempSync(join(root, 'home-'));
const stateIn = (home: string): string => join(home, '.mantlet');
const commandIn = (home: string): Send =>
  byProcess([process.execPath, CLI, 'hook', 'claude-code'], home, workspace);
const shellIn = (home: string, line: string): Send => byProcess(['sh', '-c', line], home, workspace);
const median = (times: number[]): number => percentile(times, 0.5);

/** An error or a held call would time something else. */
async function allowed(send: Send, payload: string): Promise<void> {
  const reply = await send(payload);
  if (reply.exitCode !== 0 || reply.stdout.trim() !== '{}')
    throw new Error(`The hook did not let honest work go on: ${JSON.stringify(reply).slice(0, 500)}`);
}

/** Opens a session with `first`, which starts the server, and returns it with the payloads of its steps. */
async function openSession(home: string, first: Send) {
  const session = new ClaudeSession(home, workspace);
  await allowed(first, session.start());
  await session.prompt(TASK, (payload) => allowed(first, payload));
  const eventsOf = (step: number): [call: () => string, result: () => string] => {
    const { use, result } = scriptedStep(workspace, step);
    return [() => session.call(use), () => session.result(use, result)];
  };
  let steps = 0;
  return { session, eventsOf, nextEvents: () => eventsOf(steps++) };
}
type OpenSession = Awaited<ReturnType<typeof openSession>>;
type Events = ReturnType<OpenSession['nextEvents']>;

async function runSteps({ nextEvents }: OpenSession, send: Send, count: number): Promise<void> {
  for (let step = 0; step < count; step++) for (const event of nextEvents()) await allowed(send, event());
}

/** The times of calls and of results. The hook and the baseline take turns, so that a busy moment slows both. */
async function timeSteps(rounds: number, hook: Send, bare: Send, events: (round: number) => Promise<Events>) {
  const times = ['call', 'result'].map((kind) => ({ kind, hook: [] as number[], bare: [] as number[] }));
  for (let round = 0; round < rounds; round++)
    for (const [index, event] of (await events(round)).entries()) {
      const payload = event();
      times[index]?.bare.push(await timed(() => bare(payload)));
      times[index]?.hook.push(await timed(() => allowed(hook, payload)));
    }
  return times;
}

/** Gives `measure` the first steps of new sessions, and then the steps of one session from the 2,000th. */
async function earlyAndLate(
  home: string,
  first: Send,
  measure: (step: string, events: (round: number) => Promise<Events>) => Promise<void>,
): Promise<OpenSession> {
  const long = await openSession(home, first);
  const socket = bySocket(stateIn(home));
  await measure('step 1', async (round) => (await openSession(home, socket)).eventsOf(round));
  await runSteps(long, socket, LATE_STEP);
  await measure('step 2,000', async () => long.nextEvents());
  return long;
}

function timeCommand(name: string, home: string, hook: Send, bare: Send): Promise<OpenSession> {
  return earlyAndLate(home, hook, async (step, events) => {
    for (const times of await timeSteps(ROUNDS.process, hook, bare, events))
      reportRatio(`${name}, ${times.kind} at ${step}`, [median(times.hook), median(times.bare)], 'ms', 1.5);
  });
}

async function timeInstalledCommand(): Promise<void> {
  const home = newHome();
  const hook = shellIn(home, installHooks(home)('PreToolUse').command);
  await timeCommand('Installed', home, hook, shellIn(home, `"${process.execPath}" -e 0`));
}

async function timeHttp(): Promise<void> {
  const home = newHome();
  const hookOf = installHooks(home, ['--http', '--port', String(await freePort())]);
  const hook = byHttp(hookOf('PreToolUse').url, hookOf('PreToolUse').headers);
  const server = spawn(process.execPath, ['-e', BARE_SERVER], { env: {} });
  try {
    const bare = byHttp(`http://127.0.0.1:${Number((await once(server.stdout, 'data'))[0])}`);
    await earlyAndLate(home, shellIn(home, hookOf('SessionStart').command), async (step, events) => {
      for (const times of await timeSteps(ROUNDS.http, hook, bare, events)) {
        const beside = `p99 ${percentile(times.hook, 0.99).toFixed(2)}, bare ${median(times.bare).toFixed(2)}`;
        report(`HTTP, ${times.kind} at ${step}, ms`, beside, median(times.hook), 5);
      }
    });
  } finally {
    server.kill();
  }
}

async function timeStarts(home: string, long: OpenSession): Promise<void> {
  const [first, firstCall, afterKill]: [number[], number[], number[]] = [[], [], []];
  for (let round = 0; round < ROUNDS.start; round++) {
    const empty = newHome();
    const hook = commandIn(empty);
    first.push(await timed(() => allowed(hook, new ClaudeSession(empty, workspace).start())));
    const [firstEvent] = (await openSession(empty, hook)).nextEvents();
    firstCall.push(await timed(() => allowed(hook, firstEvent())));
    rmSync(empty, { recursive: true });

    process.kill(serverIn(stateIn(home)).pid, 'SIGKILL');
    const [call, result] = long.nextEvents();
    afterKill.push(await timed(() => allowed(commandIn(home), call())));
    await allowed(commandIn(home), result());
  }
  reportFigure('The first event, which starts the server', median(first), 'ms');
  reportFigure("That server's first call, with nothing compiled", median(firstCall), 'ms');
  reportFigure('The first after a kill at step 2,000', median(afterKill), 'ms');
}

async function timeLargeResult(): Promise<void> {
  const home = newHome();
  const { session, nextEvents } = await openSession(home, commandIn(home));
  const server = serverIn(stateIn(home));
  reportFigure("The server's memory at step 1", server.megabytes('VmRSS'), 'MB');
  const use = { id: 'toolu_large', name: 'Bash', input: { command: 'cat build.log' } };
  await allowed(commandIn(home), session.call(use));
  const payload = session.result(use, article(1_000_000, 1).repeat(50));
  reportFigure('A result of 50 MB', await timed(() => allowed(commandIn(home), payload)), 'ms');
  reportFigure('The call after it', await timed(() => allowed(commandIn(home), nextEvents()[0]())), 'ms');
  reportFigure("The server's peak memory with it", server.megabytes('VmHWM'), 'MB');
}

try {
  mkdirSync(join(workspace, '.git'), { recursive: true });
  heading("Claude Code's hooks over `node -e 0`, with a scripted agent");
  const home = newHome();
  const bare = byProcess([process.execPath, '-e', '0'], home, workspace);
  const long = await timeCommand('Command', home, commandIn(home), bare);
  const megabytes = serverIn(stateIn(home)).megabytes('VmRSS');
  await timeInstalledCommand();
  await timeHttp();
  await timeStarts(home, long);
  await timeLargeResult();
  reportFigure("The server's memory at step 2,000", megabytes, 'MB');
  reportFigure("The client's log by then", statSync(long.session.log).size / 2 ** 20, 'MB');
} finally {
  // Each server ends when its socket is gone.
  rmSync(root, { recursive: true, maxRetries: 3 });
}
