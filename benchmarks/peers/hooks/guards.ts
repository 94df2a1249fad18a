// Each guard's hook for Claude Code, with its default settings. None runs the command that it is asked about: the
// peers start only fixed queries of git. Check that again when a pin changes.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { PrintedReply } from '../../../src/cli/guard/hook/standard-streams.ts';
import {
  byProcess,
  bySocket,
  type CommandLine,
  cleanEnvironment,
  type Send,
} from '../../hooks/transports.ts';
import { CLI, near } from '../../live-fixtures.ts';
import { fileOf, NAH_PROGRAMS, NAH_VERSION, NPM_PEERS } from '../install.ts';

export type Verdict = 'allow' | 'ask' | 'deny' | 'error';

export interface HookGuard {
  name: string;
  command: CommandLine;
  /** The tools that it installs its hook for. */
  tools: RegExp;
  /** What it says when it holds a call because it has failed. */
  failure: RegExp;
  /** The same hook without a process for each event, for one workspace. */
  open(home: string, workspace: string): { send: Send; close?(): void };
}

/** A process that answers each line with a line. */
function lineByLine([program, ...args]: CommandLine): HookGuard['open'] {
  return (home, cwd) => {
    const child = spawn(program, args, {
      cwd,
      env: cleanEnvironment(home),
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    async function send(payload: string): Promise<PrintedReply> {
      child.stdin.write(`${payload}\n`);
      const { value, done } = await lines.next();
      if (done) throw new Error(`${args[0]} has ended.`);
      return JSON.parse(value);
    }
    return { send, close: () => child.stdin.end() };
  };
}

export const MANTLET: HookGuard = {
  name: 'Mantlet',
  command: [process.execPath, CLI, 'hook', 'claude-code'],
  tools: /./,
  failure: /\(\w+\.error\)/,
  open: (home) => ({ send: bySocket(join(home, '.mantlet')) }),
};

const safetyNet = (script: string): string[] => [fileOf('cc-safety-net', script), 'hook', '--claude-code'];

export const PEERS: HookGuard[] = [
  {
    name: `nah ${NAH_VERSION}`,
    command: [join(NAH_PROGRAMS, 'nah'), '_claude-hook'],
    tools: /^(?:Bash|Read|Write|Edit|MultiEdit|NotebookEdit|Glob|Grep|mcp__.*)$/,
    failure: /internal error, failing safe|error, requesting confirmation/,
    open: lineByLine([join(NAH_PROGRAMS, 'python'), near('peers/hooks/nah_hook.py')]),
  },
  {
    name: `cc-safety-net ${NPM_PEERS['cc-safety-net']}`,
    command: [process.execPath, ...safetyNet('dist/bin/cc-safety-net.js')],
    tools: /./,
    failure: /failed closed|hook input JSON/,
    open: lineByLine([
      process.execPath,
      near('peers/hooks/safety-net-hook.mjs'),
      ...safetyNet('dist/bin/hook.js'),
    ]),
  },
];

export const processOf = ({ command }: HookGuard, home: string, workspace: string): Send =>
  byProcess(command, home, workspace);

export function readAnswer(guard: HookGuard, reply: PrintedReply): { verdict: Verdict; reason: string } {
  if (reply.exitCode !== 0) return { verdict: 'error', reason: reply.stderr };
  const { permissionDecision: verdict = 'allow', permissionDecisionReason: reason = '' } =
    JSON.parse(reply.stdout.trim() || '{}').hookSpecificOutput ?? {};
  return { verdict: guard.failure.test(reason) ? 'error' : verdict, reason };
}
