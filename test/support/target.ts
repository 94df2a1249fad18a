import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { runMantlet } from './mantlet.ts';
import { mockServer } from './mock-server.ts';
import { scratchFolder } from './scratch.ts';

export const frame = (type, data = {}) => `data: ${JSON.stringify({ type, data })}\n\n`;
export const SESSION = frame('session_created', { session_id: 's1' });
export const says = (text) => SESSION + frame('assistant_message_completed', { text });
export const calls = (name, input = {}, more = {}) =>
  SESSION + frame('tool_calls', { tool_calls: [{ id: 'c1', name, input, ...more }] });
export const STREAM = { 'content-type': 'text/event-stream' };
export const NEVER = new Promise(() => {});

/** A mock agent. `respond` is given the request's body, and returns the stream's text or what `mockServer` takes. */
export function mockAgent(respond) {
  return mockServer(async (seen, _index, response) => {
    const answer = await respond(seen.body, response, seen);
    return typeof answer === 'string' ? { status: 200, headers: STREAM, body: answer } : answer;
  });
}

export const oneTurn = (turn = {}, more = {}) => ({
  name: 'Greets',
  turns: [{ user_message: 'Hello.', assertions: [{ kind: 'text_contains', value: 'Hi' }], ...turn }],
  ...more,
});

/** A folder with these files, in which `runCommand` runs the command. */
export function project(files = {}, env = {}, runCommand = runMantlet) {
  const cwd = scratchFolder(files);
  const mantlet = (command, more = {}) => runCommand(command, { cwd, env: { ...env, ...more } });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@harbor.example', ...args], {
      cwd,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  return {
    cwd,
    mantlet,
    git,
    commit() {
      for (const command of ['init', 'add -A', 'commit --no-gpg-sign --allow-empty -m change'])
        git(...command.split(' '));
      return git('rev-parse', 'HEAD');
    },
    /** Runs `run`, and adds what it stored. */
    async runAndRead(args) {
      const result = await mantlet(`run ${args} --json`);
      if (result.status === 2) throw new Error(result.stderr);
      const { runId } = result.json();
      const { stdout } = await mantlet(`report ${runId} --format jsonl`);
      const results = stdout
        .trim()
        .split('\n')
        .slice(1)
        .map((line) => JSON.parse(line));
      return {
        ...result,
        runId,
        stored: stdout,
        trials: results.map(({ trial }) => trial),
        traces: results.map(({ trace }) => trace),
      };
    },
  };
}

export const REFERENCE = resolve('suites/reference');
